//! What the page draws of a run: the timeline, the plan, the cluster map and the headline, as geometry and sentences.
//!
//! Nothing here knows Leptos or the DOM, so it compiles while they do, and is tested without a browser.

pub mod cluster;
pub mod diagram;
pub mod load;
pub mod row_flow;
pub mod run;
pub mod timeline;
pub mod verdict;

use fanin_model::format;
