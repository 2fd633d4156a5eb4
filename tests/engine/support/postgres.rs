//! A real PostgreSQL server of the test's own, on loopback, removed when it is dropped.

use std::io::Write;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

const NOBODY: u32 = 65534;

pub struct Postgres {
    bin: PathBuf,
    directory: PathBuf,
    pub port: u16,
}

impl Postgres {
    /// `None`, after saying so, if `FANIN_POSTGRES_BIN` does not name PostgreSQL's programs. `./dev test` sets it.
    pub fn start() -> Option<Postgres> {
        let Some(bin) = std::env::var_os("FANIN_POSTGRES_BIN") else {
            let _ = writeln!(std::io::stderr(), "skipped a test against PostgreSQL: FANIN_POSTGRES_BIN is not set");
            return None;
        };
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let directory = std::env::temp_dir().join(format!("fanin-postgres-{}-{port}", std::process::id()));
        std::fs::create_dir(&directory).unwrap();
        std::fs::set_permissions(&directory, std::fs::Permissions::from_mode(0o777)).unwrap();
        let server = Postgres { bin: bin.into(), directory, port };
        server.administer("initdb", &["-U", "postgres", "-A", "trust", "--locale=C", "-E", "UTF8", "--no-sync"]);
        let options = format!(
            "-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c timezone=UTC -c fsync=off \
             -c jit=off -c autovacuum=off"
        );
        server.administer("pg_ctl", &["-w", "-l", "log", "-o", &options, "start"]);
        Some(server)
    }

    /// Runs a script through `psql -X -q --csv`, with these further arguments.
    pub fn psql(&self, arguments: &[&str], script: &str) -> Output {
        let mut psql = Command::new(self.bin.join("psql"))
            .args(["-X", "-q", "--csv", "-h", "127.0.0.1", "-U", "postgres", "-p", &self.port.to_string()])
            .args(arguments)
            .env("PGCLIENTENCODING", "UTF8")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut input = psql.stdin.take().unwrap();
        std::thread::scope(|scope| {
            scope.spawn(move || input.write_all(script.as_bytes()));
            psql.wait_with_output().unwrap()
        })
    }

    /// The output of a script that must succeed.
    pub fn run(&self, database: &str, script: &str) -> String {
        let output = self.psql(&["-v", "ON_ERROR_STOP=1", "-d", database], script);
        assert!(output.status.success(), "{}\n{script}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Runs a script through pgbench, which must succeed.
    pub fn pgbench(&self, flags: &[&str], script: &str) {
        let file = self.directory.join("script");
        std::fs::write(&file, script).unwrap();
        let address = ["-n", "-h", "127.0.0.1", "-U", "postgres", "-d", "postgres", "-p", &self.port.to_string(), "-f"];
        let output = Command::new(self.bin.join("pgbench")).args(address).arg(file).args(flags).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    /// What `pg_dump` writes with these options.
    pub fn dump(&self, database: &str, options: &str) -> String {
        let address = ["-h", "127.0.0.1", "-U", "postgres", "-p", &self.port.to_string(), database];
        let output = Command::new(self.bin.join("pg_dump")).args(options.split(' ')).args(address).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// What each script prints, or the SQLSTATE of its error. Each has a session as good as new.
    pub fn outcomes(&self, database: &str, scripts: &[&str]) -> Vec<Result<String, String>> {
        let alone = |script| {
            format!(
                "\\set LAST_ERROR_SQLSTATE ''\n{script};\n\\echo <end> :LAST_ERROR_SQLSTATE\nROLLBACK; DISCARD ALL;\n"
            )
        };
        let output = self.psql(&["-d", database], &scripts.iter().map(alone).collect::<String>());
        let (mut outcomes, mut printed) = (Vec::new(), String::new());
        for line in String::from_utf8(output.stdout).unwrap().split_inclusive('\n') {
            match line.strip_prefix("<end>").map(str::trim) {
                Some(state) => {
                    outcomes.push(Some(std::mem::take(&mut printed)).filter(|_| state.is_empty()).ok_or(state.into()))
                }
                None => printed += line,
            }
        }
        assert_eq!(outcomes.len(), scripts.len());
        outcomes
    }

    /// All that the server has logged.
    pub fn log(&self) -> String {
        std::fs::read_to_string(self.directory.join("log")).unwrap()
    }

    pub fn data_directory(&self) -> PathBuf {
        self.directory.join("data")
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.bin.join(program));
        command.current_dir(&self.directory).arg("-D").arg(self.data_directory());
        // PostgreSQL refuses to run as root.
        if self.directory.metadata().is_ok_and(|metadata| metadata.uid() == 0) {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    fn administer(&self, program: &str, arguments: &[&str]) {
        let output = self.command(program).args(arguments).output().unwrap();
        assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = self.command("pg_ctl").args(["-m", "immediate", "-w", "stop"]).output();
        let _ = std::fs::remove_dir_all(&self.directory);
    }
}
