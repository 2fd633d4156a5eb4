//! The command at a terminal: its prompt, history, progress bar and Ctrl-C.
#![cfg(unix)]

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use nix::pty::{Winsize, openpty};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::command::scratch;

const ENDLESS: &str = "SELECT count(*) FROM generate_series(1, 1000000000000);";
const UP: &str = "\x1b[A";

struct Terminal {
    command: Child,
    keyboard: File,
    output: Receiver<Vec<u8>>,
    unread: String,
}

impl Terminal {
    fn open(arguments: &[&str], home: &Path) -> Terminal {
        let pty = openpty(&Winsize { ws_row: 24, ws_col: 120, ws_xpixel: 0, ws_ypixel: 0 }, None).unwrap();
        let end = || pty.slave.try_clone().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_fanin"));
        command.args(arguments).env("TERM", "xterm").env("XDG_STATE_HOME", home);
        let command = command.stdin(end()).stdout(end()).stderr(end()).spawn().unwrap();
        let (keyboard, (sender, output)) = (File::from(pty.master), channel());
        let mut screen = keyboard.try_clone().unwrap();
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(length @ 1..) = screen.read(&mut bytes) {
                let _ = sender.send(bytes[..length].to_vec());
            }
        });
        Terminal { command, keyboard, output, unread: String::new() }
    }

    fn sees(&mut self, text: &str) -> &mut Terminal {
        while !self.unread.contains(text) {
            let Ok(bytes) = self.output.recv_timeout(Duration::from_secs(60)) else {
                panic!("no {text:?} in {:?}", self.unread)
            };
            self.unread += &String::from_utf8_lossy(&bytes);
        }
        self.unread = self.unread.split_once(text).unwrap().1.to_owned();
        self
    }

    fn presses(&mut self, keys: &str) -> &mut Terminal {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    fn enters(&mut self, line: &str) -> &mut Terminal {
        self.sees("fanin=> ").presses(line).presses("\r").sees("\n")
    }

    fn interrupts(&mut self) -> &mut Terminal {
        kill(Pid::from_raw(self.command.id() as i32), Signal::SIGINT).unwrap();
        self
    }

    fn status(&mut self) -> Option<i32> {
        self.command.wait().unwrap().code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.command.kill().and_then(|()| self.command.wait());
    }
}

fn home(name: &str) -> PathBuf {
    let home = scratch(name);
    std::fs::create_dir_all(&home).unwrap();
    home
}

#[test]
fn ctrl_c_cancels_only_the_query() {
    let mut user = Terminal::open(&[], &home("cancel"));
    user.enters("CREATE TABLE t AS SELECT 6 * 7 AS answer;");
    for _ in 0..2 {
        user.enters(ENDLESS).sees(" of 1,000,000,000,000 rows, line 1: SELECT count(*)");
        user.interrupts().sees("canceling statement due to user request");
    }
    user.enters("SELECT missing;").sees("42703");
    user.enters("SELECT 'half typed").sees("fanin-> ").presses("\x03");
    user.enters("SELECT answer").sees("fanin-> ").presses("FROM t;\r").sees(" 42");
    user.enters("\\d t").sees("answer | integer");
    user.enters("\\timeline").enters("TABLE t;").sees("Timeline (measured)");
    assert_eq!(user.sees("fanin=> ").presses("\x04").status(), Some(0));
}

#[test]
fn history_outlasts_a_session_and_holds_no_password() {
    let home = home("history");
    let mut user = Terminal::open(&["prompt"], &home);
    user.enters("SELECT 11 * 101;").enters("SELECT 'postgres://me:secret@host/db';").sees("(1 row)");
    assert_eq!(user.sees("fanin=> ").presses("\x04").status(), Some(0));
    assert_eq!(std::fs::read_to_string(home.join("fanin/history")).unwrap(), "#V2\nSELECT 11 * 101;\n");
    Terminal::open(&[], &home).enters(UP).sees("1111");
}

#[test]
fn a_history_of_version_2_is_read() {
    let home = home("frozen");
    std::fs::create_dir_all(home.join("fanin")).unwrap();
    std::fs::write(home.join("fanin/history"), include_str!("fixtures/history-version-2")).unwrap();
    Terminal::open(&[], &home).enters(UP).sees(" a\\b 1111");
}

#[test]
fn ctrl_c_ends_a_script_with_its_place() {
    let home = home("script");
    let script = home.join("endless.sql");
    std::fs::write(&script, format!("SELECT 1;\n{ENDLESS}")).unwrap();
    let mut user = Terminal::open(&["run", script.to_str().unwrap()], &home);
    user.sees("rows, line 2").interrupts().sees("SQLSTATE 57014").sees("endless.sql:2:1");
    assert_eq!(user.status(), Some(130));
}
