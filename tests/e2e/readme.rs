//! The README's walks, run as they are written.

use crate::harness::{Shell, root};

#[test]
fn the_walks_work_as_written() {
    let readme = std::fs::read_to_string(root().join("README.md")).unwrap();
    let walks = readme.split("\n## ").filter(|section| section.starts_with("For "));
    let blocks: Vec<&str> = walks
        .flat_map(|section| section.split("```sh\n").skip(1))
        .map(|rest| rest.split("```").next().unwrap())
        .collect();
    assert!(blocks.len() >= 3);

    // The test starts the referee itself, since the default port may be taken.
    let mut shell = Shell::new();
    let served = shell.serve("");
    shell.variables.push(("COUNTERSIGN_URL", served.client.url().into()));
    let script = blocks
        .concat()
        .replace("referee serve --data data &\n", "")
        .replace("http://127.0.0.1:7300", served.client.url())
        .replace("# refused", "&& exit 1 # refused");
    shell
        .run(&format!("set -e\n{script}"))
        .has(0, &["refused by team_moves", "accepted as entry", "sound:", "3 scenarios", "refused by commits_need_9"]);
}
