//! TLS to PostgreSQL. Wherever libpq's `psql` connects, the referee does, and with TLS exactly if `psql` uses it.

use crate::cluster::Cluster;
use crate::harness::{Game, Shell};

const SERVE: &str = "referee serve --data data --listen 127.0.0.1:0";
const MODES: [&str; 6] = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
const NEW_CERTIFICATE: &str = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";

/// A server with a certificate for 127.0.0.1 from the authority `ours`, and a shell that has copies of the files.
fn server_with_tls() -> (Cluster, Shell) {
    let cluster = Cluster::new();
    let issued = format!("{NEW_CERTIFICATE} -CA ours.pem -CAkey ours.key -addext basicConstraints=CA:FALSE");
    cluster.run(&format!(
        "for name in ours theirs; do {NEW_CERTIFICATE} -subj /CN=$name -keyout $name.key -out $name.pem; done && \
         {issued} -subj /CN=db -addext subjectAltName=IP:127.0.0.1 -keyout data/server.key -out data/server.crt && \
         {issued} -subj /CN=referee -keyout client.key -out client.pem"
    ));
    let shell = Shell::new();
    shell.run(&format!("cp {0}/*.pem {0}/client.key .", cluster.folder().display())).has(0, &[]);
    (cluster, shell)
}

fn restart(cluster: &Cluster, access: &str, options: &str) {
    cluster.run(&format!("echo '{access}' > data/pg_hba.conf"));
    cluster.stop("fast");
    cluster.start(options);
}

/// Whether the referee's connections use TLS, or `None` if it does not start. The server's log tells.
fn referee_uses_tls(cluster: &Cluster, shell: &Shell, variables: &str, url: &str) -> Option<bool> {
    shell.try_start(&format!("{variables} exec {SERVE} --store '{url}' 2>referee.log")).ok()?;
    Some(last_connection_had_tls(cluster, "countersign"))
}

fn psql_uses_tls(cluster: &Cluster, shell: &Shell, variables: &str, url: &str) -> Option<bool> {
    let output = shell.run(&format!("{variables} {} '{url}' -c SELECT", cluster.program("psql").display()));
    (output.code == 0).then(|| last_connection_had_tls(cluster, "psql"))
}

fn last_connection_had_tls(cluster: &Cluster, application: &str) -> bool {
    let log = std::fs::read_to_string(cluster.folder().join("log")).unwrap();
    let is_connection = |line: &&str| line.contains("connection authorized") && line.contains(application);
    log.lines().rfind(is_connection).unwrap().contains("SSL enabled")
}

#[test]
#[ignore = "needs PostgreSQL"]
fn every_mode_does_what_it_does_in_libpq() {
    let (cluster, shell) = server_with_tls();
    let mut seen = Vec::new();
    for (access, tls) in [("host", "on"), ("hostssl", "on"), ("hostnossl", "on"), ("host", "off")] {
        restart(
            &cluster,
            &format!("{access} all all 127.0.0.1/32 trust"),
            &format!("-c ssl={tls} -c log_connections=on"),
        );
        for mode in MODES {
            let url = cluster.url();
            let wrong_name = url.replace("127.0.0.1", "localhost");
            for (variables, url) in [
                (format!("PGSSLMODE={mode}"), url.clone()),
                (format!("PGSSLMODE={mode} PGSSLROOTCERT=ours.pem"), wrong_name),
                ("PGSSLMODE=disable".into(), format!("{url}?sslmode={mode}&sslrootcert=ours.pem")),
                (String::new(), format!("{url}?sslrootcert=theirs.pem&connect_timeout=5&sslmode={mode}")),
            ] {
                let expected = psql_uses_tls(&cluster, &shell, &variables, &url);
                let found = referee_uses_tls(&cluster, &shell, &variables, &url);
                assert_eq!(found, expected, "{access}, ssl={tls}: {variables} {url}: {}", shell.read("referee.log"));
                seen.push(found);
            }
        }
    }
    assert!([None, Some(false), Some(true)].iter().all(|outcome| seen.contains(outcome)));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn certificates_come_from_the_system_the_home_folder_or_the_url() {
    let (cluster, shell) = server_with_tls();
    let url = cluster.url();
    let connects =
        |variables: &str, query: &str| referee_uses_tls(&cluster, &shell, variables, &format!("{url}?{query}"));
    restart(&cluster, "host all all 127.0.0.1/32 trust", "-c ssl=on -c log_connections=on");
    assert_eq!(connects("", ""), Some(true));
    assert_eq!(connects("", "sslmode=require"), Some(true));
    assert!(shell.read("referee.log").contains("does not check the database's certificate"));
    for query in ["sslmode=verify-full", "sslrootcert=system"] {
        assert_eq!(connects("SSL_CERT_FILE=ours.pem", query), Some(true));
        assert_eq!(connects("SSL_CERT_FILE=theirs.pem", query), None);
    }
    let refusal = |query: &str| shell.run(&format!("{SERVE} --store '{url}?{query}'"));
    refusal("sslmode=verify_full").has(2, &["verify-full"]);
    refusal("sslmode=require&sslrootcert=system").has(2, &["sslmode=verify-full"]);
    refusal("sslmode=verify-full&sslrootcert=missing.pem").has(2, &["missing.pem as sslrootcert"]);

    restart(
        &cluster,
        "hostssl all all 127.0.0.1/32 cert",
        "-c ssl=on -c ssl_ca_file=../ours.pem -c log_connections=on",
    );
    assert_eq!(connects("", "sslmode=require"), None);
    shell.run("mkdir .postgresql && cp ours.pem .postgresql/root.crt").has(0, &[]);
    let served = shell.serve(&format!("--store '{url}?sslmode=verify-full&sslcert=client.pem&sslkey=client.key'"));
    assert_eq!(served.client.status(Game::new(&served.client).log).unwrap().size, 3);

    cluster.run(&format!(
        "{NEW_CERTIFICATE} -subj /CN=db -addext subjectAltName=IP:127.0.0.1 -keyout data/server.key -out data/server.crt"
    ));
    restart(&cluster, "host all all 127.0.0.1/32 trust", "-c ssl=on -c log_connections=on");
    assert_eq!(connects("", "sslmode=verify-full"), None);
    let self_signed = cluster.folder().join("data/server.crt");
    assert_eq!(connects("", &format!("sslmode=verify-full&sslrootcert={}", self_signed.display())), Some(true));
}
