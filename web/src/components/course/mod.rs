//! The course: a lesson's words, a challenge's goals, and the contents.

mod challenge;
mod contents;
mod guide;
mod prose;
mod question;
mod ways_on;

use fanin_course::script::lesson::Stage;
use leptos::prelude::*;

pub use self::challenge::challenge;
pub use self::contents::contents;
pub use self::guide::{Guide, published};
pub use self::question::judgement;
use super::{plan::PlanDiagram, row_by_row::RowByRow};
use crate::sweep::SweepPanel;

/// What a step shows in place of the timeline.
pub fn exhibit(stage: Stage) -> AnyView {
    match stage {
        Stage::Plan => PlanDiagram().into_any(),
        Stage::Sweep => SweepPanel().into_any(),
        Stage::Rows | Stage::Timeline => RowByRow().into_any(),
    }
}
