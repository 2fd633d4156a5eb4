//! Which sweep is shown, in names that still mean the same after the script has been edited.

use serde::{Deserialize, Serialize};

use crate::script::{Knob, Outline};
use crate::sweep::Measure;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SweepView {
    /// The knobs' keys: see [`SweepView::options`].
    pub x: String,
    pub series: Option<String>,
    pub measure: String,
}

impl SweepView {
    /// Each knob's key and label. The key is its variable or setting, with `#2` after it if an earlier knob has the same.
    pub fn options(outline: &Outline) -> Vec<(String, String)> {
        let option = |(at, knob): (usize, &Knob)| {
            let name = &knob.assignment.name;
            let key = match outline.knobs[..at].iter().filter(|earlier| earlier.assignment.name == *name).count() {
                0 => name.clone(),
                earlier => format!("{name}#{}", earlier + 1),
            };
            (key, knob.label.clone())
        };
        outline.knobs.iter().enumerate().map(option).collect()
    }

    /// This view as far as the script allows it, and otherwise the one that the script suggests.
    pub fn within(&self, outline: &Outline) -> SweepView {
        let (options, (x, series)) = (SweepView::options(outline), self.places(outline));
        let key = |at: usize| options.get(at).map(|(key, _)| key.clone());
        let measure = Measure::from_id(&self.measure).unwrap_or(Measure::Time).id().to_owned();
        SweepView { x: key(x).unwrap_or_default(), series: series.and_then(key), measure }
    }

    /// The knob across, and the one with a line for each stop.
    pub fn knobs(&self, outline: &Outline) -> Option<(Knob, Option<Knob>)> {
        let (x, series) = self.places(outline);
        Some((outline.knobs.get(x)?.clone(), series.map(|series| outline.knobs[series].clone())))
    }

    fn places(&self, outline: &Outline) -> (usize, Option<usize>) {
        let options = SweepView::options(outline);
        let place = |key: &str| options.iter().position(|(own, _)| own == key);
        let chosen = place(&self.x).map(|x| (x, self.series.as_deref().and_then(place)));
        let (x, series) = chosen.unwrap_or_else(|| outline.suggested_sweep());
        (x, series.filter(|series| *series != x))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_view_that_does_not_fit_gives_way_to_the_scripts_own() {
        let knobs = ["a", "b", "a"].map(|name| format!("-- @knob K: 1, 2\n\\set {name} 1\n")).concat();
        let outline = Outline::of(&format!("-- @sweep b by a\n{knobs}"));
        let within = |x: &str, series: &str| {
            let view = SweepView { x: x.into(), series: Some(series.into()), measure: String::new() }.within(&outline);
            format!("{} {:?} {}", view.x, view.series, view.measure)
        };
        assert_eq!(within("a#2", "a"), r#"a#2 Some("a") time"#);
        assert_eq!(within("a", "a"), "a None time");
        assert_eq!(within("gone", "b"), r#"b Some("a") time"#);
        assert_eq!(SweepView::default().knobs(&Outline::default()), None);
    }
}
