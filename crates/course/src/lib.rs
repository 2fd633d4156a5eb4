//! What a script says about itself, and what is made of it for teaching: knobs, lessons, challenges, sweeps and links.
//!
//! It reads scripts as text and runs as records. It never runs anything itself.

pub mod link;
pub mod script;
pub mod sweep;
