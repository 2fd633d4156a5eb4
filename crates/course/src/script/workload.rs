//! The `\workload` lines of a script.

use super::lines;

const KNOB: &str = "-- @sweep clients\n-- @knob Clients: 1, 2, 4, 8, 16, 32, 64\n\\set clients 8\n";

pub(super) fn is_command(line: &str) -> bool {
    line.split_whitespace().next() == Some("\\workload")
}

/// The script with a knob for its workloads' clients, and a sweep of that knob.
pub fn with_clients_knob(script: &str) -> String {
    let (mut changed, mut copied) = (String::new(), 0);
    for (offset, line) in lines(script).filter(|(_, line)| is_command(line)) {
        changed += &script[copied..offset];
        changed += if copied == 0 { KNOB } else { "" };
        // Of two such flags, the later counts.
        changed += &format!("{line} -c :clients");
        copied = offset + line.len();
    }
    changed + &script[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::script::Outline;

    #[test]
    fn every_workload_follows_one_new_knob() {
        let script = with_clients_knob(
            "\\script a\n\\set id 1\n\\endscript\n\\workload -f a -c 3\r\n\\workload -f a\nSELECT 1;",
        );
        assert!(
            script.ends_with("8\n\\workload -f a -c 3 -c :clients\r\n\\workload -f a -c :clients\nSELECT 1;"),
            "{script}"
        );
        let outline = Outline::of(&script);
        assert!(outline.has_workload && outline.has_sweep());
        assert_eq!((outline.knobs.len(), outline.variables.len()), (1, 1));
    }
}
