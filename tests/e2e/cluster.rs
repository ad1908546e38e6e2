//! A PostgreSQL server of a test's own. Tests that need one are ignored unless `--include-ignored` is given.

use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::harness::eventually;

/// The folder with `initdb`: on the path, or where Debian puts it.
fn programs() -> PathBuf {
    let debian =
        std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().map(|found| found.unwrap().path().join("bin"));
    let mut folders =
        std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect::<Vec<_>>().into_iter().chain(debian);
    let initdb = folders.find_map(|folder| folder.join("initdb").canonicalize().ok());
    initdb.expect("install PostgreSQL, and put initdb on the path").parent().unwrap().to_owned()
}

pub struct Cluster {
    folder: TempDir,
    port: u16,
}

impl Cluster {
    pub fn new() -> Self {
        let cluster = Self::without_data();
        cluster.run("initdb --no-sync --no-locale --encoding UTF8 --auth trust --username referee");
        cluster.start("");
        cluster
    }

    /// Starts a copy of this server, and has every commit here wait for it from now on.
    pub fn synchronous_standby(&self) -> Self {
        let standby = Self::without_data();
        let source = self.url();
        standby.run(&format!("pg_basebackup -d {source} -D data --no-sync --checkpoint fast --write-recovery-conf"));
        standby.run("echo 'wal_retrieve_retry_interval = 50ms' >> data/postgresql.conf");
        standby.start("");
        self.sql("ALTER SYSTEM SET synchronous_standby_names = '*'; SELECT pg_reload_conf();");
        eventually(|| self.value("SELECT sync_state FROM pg_stat_replication") == "sync");
        standby
    }

    /// Replaces this server, as after a crash, with its stopped `standby`, which takes over its address.
    pub fn fail_over_to(&self, standby: Self) {
        self.stop("immediate");
        standby.start("");
        standby.run("pg_ctl promote --wait");
        standby.stop("fast");
        self.run(&format!("rm -r data && mv '{}/data' data", standby.folder().display()));
        self.start("");
    }

    fn without_data() -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::set_permissions(folder.path(), std::fs::Permissions::from_mode(0o777)).unwrap();
        // The port is below those that the system hands out, so nothing takes it while the server restarts.
        let free = std::iter::repeat_with(|| fastrand::u16(10_000..30_000))
            .find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok());
        Self { folder, port: free.unwrap() }
    }

    pub fn url(&self) -> String {
        format!("postgres://referee@127.0.0.1:{}/postgres", self.port)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Runs a script as the server's user, which may not be root.
    fn output(&self, script: &str) -> std::process::Output {
        let root = self.folder().metadata().unwrap().uid() == 0;
        let mut command = Command::new(if root { "setpriv" } else { "env" });
        command.args(root.then_some(["--reuid=65534", "--regid=65534", "--clear-groups"]).into_iter().flatten());
        command.args(["sh", "-c", &format!("PATH='{}':$PATH; {script}", programs().display())]);
        let variables =
            [("PGDATA", "data"), ("PGHOST", "127.0.0.1"), ("PGUSER", "referee"), ("PGDATABASE", "postgres")];
        command.current_dir(self.folder()).envs(variables).env("PGPORT", self.port.to_string()).output().unwrap()
    }

    pub fn run(&self, script: &str) {
        let output = self.output(script);
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    }

    pub fn sql(&self, statement: &str) {
        self.run(&format!("psql -v ON_ERROR_STOP=1 <<'END'\n{statement}\nEND"));
    }

    /// What a query gives, as `psql` prints it without headings.
    pub fn value(&self, query: &str) -> String {
        let output = self.output(&format!("psql -v ON_ERROR_STOP=1 --no-align --tuples-only <<'END'\n{query}\nEND"));
        assert!(output.status.success(), "{query}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub fn start(&self, options: &str) {
        self.run(&format!("pg_ctl start --wait --log log -o \"-h 127.0.0.1 -k '' -c shared_buffers=16MB {options}\""));
    }

    /// The path of one of PostgreSQL's programs.
    pub fn program(&self, name: &str) -> PathBuf {
        programs().join(name)
    }

    /// Stops each of the server's processes where it is, until the result is dropped.
    pub fn freeze(&self) -> Frozen<'_> {
        self.signal_all("STOP");
        Frozen(self)
    }

    fn signal_all(&self, signal: &str) {
        self.output(&format!("pid=$(head -n 1 data/postmaster.pid); kill -{signal} $pid; kill -{signal} $(cat /proc/$pid/task/$pid/children)"));
    }

    /// `mode` is `fast`, or `immediate` for a crash.
    pub fn stop(&self, mode: &str) {
        self.run(&format!("pg_ctl stop --wait --mode {mode}"));
    }
}

pub struct Frozen<'a>(&'a Cluster);

impl Drop for Frozen<'_> {
    fn drop(&mut self) {
        self.0.signal_all("CONT");
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.output("pg_ctl stop --wait --mode immediate");
    }
}

/// Makes two tests of each function that takes a [`crate::harness::Shell`]: one on sled, and one on PostgreSQL.
macro_rules! on_both_stores {
    ($($test:ident),* $(,)?) => {
        mod sled {
            $(#[test]
            fn $test() {
                super::$test(crate::harness::Shell::new());
            })*
        }

        mod postgres {
            $(#[test]
            #[ignore = "needs PostgreSQL"]
            fn $test() {
                super::$test(crate::harness::Shell::on_postgres());
            })*
        }
    };
}
