//! `#4&rtt=40`: a lesson and its turned knobs, short enough to copy from a slide.

use super::{Fault, percent};
use crate::script::Outline;

/// Stops that name a table or a column, as older links hold them and as the lessons now write them.
const RENAMED_STOPS: [(&str, &str); 4] = [
    ("t", "orders"),
    ("ORDER BY b", "ORDER BY amount"),
    ("GROUP BY k", "GROUP BY store"),
    ("GROUP BY b", "GROUP BY customer"),
];

#[derive(Clone, Debug, PartialEq)]
pub struct LessonLink {
    pub number: u32,
    /// Counted from 0, though `#4.1` is the first. Without one, a lesson opens at its first question.
    pub step: Option<usize>,
    /// Each knob's variable or setting, and its value.
    pub knobs: Vec<(String, String)>,
}

impl LessonLink {
    pub(super) fn read(text: &str) -> Result<LessonLink, Fault> {
        let misspelt =
            || Fault::malformed("A lesson’s link is its number and any knobs, such as #4, #4.2 or #4&rtt=40.");
        let mut parts = text.split('&');
        let place = parts.next().unwrap_or_default();
        let (number, step) = place.split_once('.').map_or((place, None), |(number, step)| (number, Some(step)));
        let number = number.parse().map_err(|_| misspelt())?;
        let step =
            step.map(|step| step.parse::<usize>().ok().and_then(|step| step.checked_sub(1)).ok_or_else(misspelt));
        let step = step.transpose()?;
        let mut knobs = Vec::new();
        for part in parts.filter(|part| !part.is_empty()) {
            let (name, value) = part.split_once('=').ok_or_else(misspelt)?;
            knobs.push((percent::decode(name)?, percent::decode(value)?));
        }
        Ok(LessonLink { number, step, knobs })
    }

    /// The link that turns `lesson` into `script`, if they differ only in their knobs.
    pub fn between(number: u32, lesson: &str, script: &str) -> Option<LessonLink> {
        let pairs = Outline::of(lesson).knobs.into_iter().zip(Outline::of(script).knobs);
        let turned = pairs.filter(|(old, new)| old.assignment.value != new.assignment.value);
        let knobs = turned.map(|(_, new)| (new.assignment.name, new.assignment.value)).collect();
        Some(LessonLink { number, step: None, knobs })
            .filter(|link| link.apply(lesson).is_ok_and(|result| result == script))
    }

    /// The lesson's script, with the knobs turned.
    pub fn apply(&self, lesson: &str) -> Result<String, Fault> {
        let mut script = lesson.to_owned();
        for (name, value) in &self.knobs {
            let knobs = Outline::of(&script).knobs;
            let Some(knob) = knobs.iter().find(|knob| knob.assignment.name == *name) else {
                let names: Vec<_> = knobs.iter().map(|knob| knob.assignment.name.as_str()).collect();
                let (number, names) = (self.number, names.join(", "));
                return Err(Fault::malformed(format!("Lesson {number} has no knob “{name}”. It has {names}.")));
            };
            let is_stop = |value: &str| knob.stops.iter().any(|stop| stop.value == value);
            let is_number = |value: &str| value.parse::<f64>().is_ok_and(f64::is_finite);
            let value =
                RENAMED_STOPS.iter().find(|(old, new)| old == value && is_stop(new)).map_or(&**value, |(_, new)| new);
            let value = if is_stop(value) { value } else { value.strip_suffix(&knob.unit).unwrap_or(value) };
            // What passes for a lesson must hold nothing that its knobs could not have written.
            if !(is_stop(value) || knob.is_slider() && is_number(value)) {
                let stops: Vec<_> = knob.stops.iter().map(|stop| stop.value.as_str()).collect();
                return Err(Fault::malformed(format!("“{value}” is no value for {name}. Try {}.", stops.join(", "))));
            }
            script = knob.assignment.write(&script, value);
        }
        Ok(script)
    }

    pub fn fragment(&self) -> String {
        let knob = |(name, value): &(String, String)| format!("&{}={}", percent::encode(name), percent::encode(value));
        let step = self.step.map(|step| format!(".{}", step + 1)).unwrap_or_default();
        format!("#{}{step}{}", self.number, self.knobs.iter().map(knob).collect::<String>())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LESSON: &str = "-- @knob Round trip (ms): 1, 10\n\\set rtt 10ms\n\
        -- @knob Protocol: postgres, presend\nSET fanin.protocol = postgres;\nSELECT 1;\n";

    fn opened(text: &str) -> Result<String, String> {
        LessonLink::read(text).and_then(|link| link.apply(LESSON)).map_err(|fault| fault.reason())
    }

    #[test]
    fn turned_knobs_make_a_link_that_turns_them() {
        let turned = LESSON.replace("10ms", "2.5ms").replace("= postgres", "= presend");
        let link = LessonLink::between(4, LESSON, &turned).unwrap();
        assert_eq!(link.fragment(), "#4&rtt=2.5&fanin.protocol=presend");
        assert_eq!(opened(&link.fragment()[1..]), Ok(turned));
        assert_eq!(opened("4&rtt=40ms"), opened("4&rtt=40"));
        let at_step = LessonLink::read("4.2&rtt=1").unwrap();
        assert_eq!((at_step.step, at_step.fragment()), (Some(1), "#4.2&rtt=1".into()));
    }

    #[test]
    fn an_edited_lesson_has_no_short_link() {
        assert_eq!(LessonLink::between(4, LESSON, &LESSON.replace("SELECT 1", "SELECT 2")), None);
    }

    #[test]
    fn a_wrong_knob_or_value_is_named() {
        assert_eq!(opened("4&speed=1").unwrap_err(), "Lesson 4 has no knob “speed”. It has rtt, fanin.protocol.");
        assert_eq!(opened("4&rtt=1%0ADROP").unwrap_err(), "“1\nDROP” is no value for rtt. Try 1, 10.");
        assert!(opened("4&fanin.protocol=7").is_err());
    }
}
