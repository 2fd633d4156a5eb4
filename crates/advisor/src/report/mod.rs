//! Writes advice out: as text, as Markdown, and as the phrases that those and the page share.

mod markdown;
mod mask;
pub mod phrases;
mod text;

pub use markdown::markdown;
pub use mask::masked;
pub use text::text;
