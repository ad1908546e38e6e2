//! `referee gate init`.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use client::Client;
use contract_lang::analysis::Options;
use contract_lang::{Action, Check, Severity, Version};
use gate::mcp::Survey;
use gate::starter;
use ledger::{Charter, Commit, LogId, PublicKey, SecretKey};
use serde::{Deserialize, Serialize};
use serde_json::json;
use wording::{count, printable, quoted};

use super::folder::GateFolder;
use super::server_flags::ServerFlags;
use crate::outcome::{Outcome, usage};
use crate::referee_cli::daemon;
use crate::referee_cli::home::users_folder;
use crate::terminal::{self, bad, bold, dim, wary};
use crate::{check_report, gating, input};

const CONTRACT: &str = "calls";

/// Set up a gate for an MCP server: its rules, its keys, and a private referee of its own
#[derive(Args)]
#[command(after_help = "\
At first every call needs your signature. To change that, edit the rule file and run this again.
Other rules get a new log, whose budgets start at 0. The old log stays.")]
pub struct Init {
    /// The gate's folder. Keep it where the agent cannot reach it [default: in the user's data folder, by --name]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// What the MCP client is to call the server [default: its own name]
    #[arg(long)]
    name: Option<String>,
    /// Your public key, or a file with it [default: the one of last time, or a new person.key in the folder]
    #[arg(long, value_name = "KEY")]
    person: Option<String>,
    /// The port of the gate's referee and page, on loopback [default: the one of last time, or any that is free]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    port: Option<u16>,
    /// How long a call may wait for its signatures [default: 1h]
    #[arg(long, value_name = "PERIOD", value_parser = gating::lifetime)]
    expires: Option<Duration>,
    /// Go on although the rules name a tool or an argument that the server does not list today
    #[arg(long)]
    accept_unknown_names: bool,
    #[command(flatten)]
    server: ServerFlags,
}

/// A gate that has been set up.
struct Made {
    name: String,
    folder: GateFolder,
    url: String,
    log: LogId,
    page: String,
    /// The command for an MCP client.
    command: Vec<String>,
}

impl Init {
    pub fn run(mut self, json: bool) -> Outcome {
        let given_person = self.person.as_deref().map(input::public_key).transpose()?;
        let survey = gate::mcp::survey(&self.server.target())?;
        let name = plain_name(self.name.as_deref().unwrap_or(&survey.name));
        let folder = GateFolder::new(&self.data.clone().map_or_else(|| users_folder(&format!("gate-{name}")), Ok)?)?;
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&folder.path);
        made.with_context(|| format!("cannot make {}; name another folder with --data", folder.path.display()))?;

        self.join_earlier_settings(&folder)?;
        for unused in
            self.server.secret.iter().filter(|name| !survey.tools.iter().any(|tool| tool.declared.has_like(name)))
        {
            note!(
                "{}: no tool declares an argument {}; check the spelling of --secret",
                wary("warning"),
                quoted(unused)
            );
        }
        let check = write_and_check_rules(&folder, &survey)?;
        let has_errors = check.count(Severity::Error) > 0;
        if has_errors {
            check_report::print(&printable(&folder.rules().to_string_lossy()), &check, true);
        }
        if has_errors || !self.check_names(&folder, &survey)? {
            note!("{}: mend the rules, and run this again", bad("not set up"));
            return Ok(false);
        }
        let agent = SecretKey::load_or_create(&folder.agent_key())?;
        let person = person_key(&folder, given_person)?;
        if person == agent.public() {
            return Err(usage("that is the agent's key; give --person a key that only you have"));
        }
        folder.choose_port(self.port)?;
        daemon::make_token_if_missing(&folder.token_file())?;
        let referee = folder.start_referee()?;
        let log = found(&referee.client, &folder, &name, &agent, person)?;
        folder.set_log(log)?;

        let mut command =
            vec![text_of(&std::env::current_exe()?), "gate".into(), format!("--data={}", text_of(&folder.path))];
        command.extend(self.expires.map(|period| format!("--expires={}s", period.as_secs())));
        command.extend(self.server.arguments()?);
        let made = Made { name, url: referee.client.url().into(), log, page: referee.page(log), folder, command };
        made.write_variables()?;
        if json {
            terminal::json(&made.to_json());
            return Ok(true);
        }
        say!("The server has {}.\n", count(survey.tools.len(), "tool"));
        check_report::print(&printable(&made.folder.rules().to_string_lossy()), &check, true);
        made.print()?;
        if self.server.has_token() {
            say!("\nGive the client COUNTERSIGN_SERVER_TOKEN too, in its environment for this server.");
        }
        Ok(true)
    }

    /// Keeps the secrets of earlier runs, and refuses a folder that was chosen by chance and is another server's.
    fn join_earlier_settings(&mut self, folder: &GateFolder) -> Result<()> {
        let file = folder.path.join("server.json");
        let server = self.server.whereabouts()?;
        if file.exists() {
            let earlier: Remembered = serde_json::from_str(input::source(&file)?.text())
                .with_context(|| format!("{} is damaged; delete it", file.display()))?;
            if earlier.server != server && self.data.is_none() && self.name.is_none() {
                let other = printable(&earlier.server.join(" ")).into_owned();
                return Err(usage(format!(
                    "{} is the gate of `{other}`; give this one a --name",
                    folder.path.display()
                )));
            }
            self.server.secret.extend(earlier.secrets);
        }
        self.server.secret.sort();
        self.server.secret.dedup();
        input::write(
            &file,
            format!("{:#}\n", json!(Remembered { server, secrets: self.server.secret.clone() })).as_bytes(),
        )
    }

    /// Reports each tool and argument that the rules name and the server lacks, and says whether to go on.
    fn check_names(&self, folder: &GateFolder, survey: &Survey) -> Result<bool> {
        let mut are_known = true;
        for rule in input::rule_file(&folder.rules())?.rules() {
            for fault in gate::misnamed(rule, &survey.tools) {
                note!("{} in {}: {}", bad("unknown name"), rule.name(), printable(&fault));
                are_known = false;
            }
        }
        if !are_known && !self.accept_unknown_names {
            note!(
                "A limit on an unknown name limits nothing. If the server adds it later, give --accept-unknown-names."
            );
        }
        Ok(are_known || self.accept_unknown_names)
    }
}

/// What `init` remembers of its flags.
#[derive(Serialize, Deserialize)]
struct Remembered {
    server: Vec<String>,
    secrets: Vec<String>,
}

fn text_of(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// A server chooses its own name, which has to serve as a folder's and stand in a command.
fn plain_name(name: &str) -> String {
    let words = name.split(|character: char| !character.is_ascii_alphanumeric() && character != '_');
    let joined = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    if joined.is_empty() { "tools".to_owned() } else { format!("{joined:.48}") }
}

/// A file that is there already is the user's, and stays as it is.
fn write_and_check_rules(folder: &GateFolder, survey: &Survey) -> Result<Check> {
    let tests = folder.rules().with_extension("test.toml");
    for (path, text) in [(&folder.rules(), &*starter::rules(&survey.tools)), (&tests, starter::TESTS)] {
        if !path.exists() {
            input::write(path, text.as_bytes())?;
        }
    }
    Ok(Check::run(input::source(&folder.rules())?, Some(&input::source(&tests)?), None, &Options::default()))
}

/// The person's public key. It has a file of its own, so that the private half can be moved out of the folder.
fn person_key(folder: &GateFolder, given: Option<PublicKey>) -> Result<PublicKey> {
    let file = folder.path.join("person.pub");
    let key = match given {
        Some(key) => key,
        None if file.exists() => return input::public_key(&text_of(&file)),
        None => SecretKey::load_or_create(&file.with_extension("key"))?.public(),
    };
    input::write(&file, format!("{key}\n").as_bytes())?;
    Ok(key)
}

/// Founds the contract, in one commit. The same rules and keys give the same log again.
fn found(client: &Client, folder: &GateFolder, name: &str, agent: &SecretKey, person: PublicKey) -> Result<LogId> {
    let rules = input::rule_file(&folder.rules())?;
    if rules.rules().is_empty() {
        return Err(usage(format!("{} has no rule; delete it to get the first rules again", folder.rules().display())));
    }
    let mut actions = vec![
        Action::post(starter::AGENT, agent.public().to_string())?,
        Action::post(starter::PERSON, person.to_string())?,
    ];
    actions.extend(rules.rules().iter().map(|rule| rule.action()));
    let hash_of_terms = Commit::new(LogId([0; 32]), CONTRACT, None, actions.clone())?.id();
    let charter = Charter::new(&hash_of_terms.to_string(), [(CONTRACT, agent.public())], None)?;
    let log = client.create(&charter.with_name(CONTRACT, name)?.with_version(Version::Two)?)?;
    client.submit(&Commit::new(log, CONTRACT, None, actions)?.signed_by([agent]))?;
    Ok(log)
}

impl Made {
    fn variables_file(&self) -> PathBuf {
        self.folder.path.join("env")
    }

    fn person_key(&self) -> Option<PathBuf> {
        Some(self.folder.path.join("person.key")).filter(|path| path.exists())
    }

    /// Writes the shell variables with which `contract` reaches the gate's log.
    fn write_variables(&self) -> Result<()> {
        let token_file = shlex::try_quote(&text_of(&self.folder.token_file()))?.into_owned();
        let mut text = format!(
            "export COUNTERSIGN_URL={}\nexport COUNTERSIGN_LOG={}\nexport COUNTERSIGN_TOKEN=\"$(cat {token_file})\"\n",
            self.url, self.log
        );
        // Once the private key has been moved away, the public one still serves `contract inbox`.
        let [private, public] = ["person.key", "person.pub"].map(|name| text_of(&self.folder.path.join(name)));
        let (private, public) = (shlex::try_quote(&private)?, shlex::try_quote(&public)?);
        text.push_str(&format!(
            "export COUNTERSIGN_KEY={public}\nif [ -f {private} ]; then COUNTERSIGN_KEY={private}; fi\n"
        ));
        input::write(&self.variables_file(), text.as_bytes())
    }

    fn servers(&self) -> serde_json::Value {
        json!({&self.name: {"command": self.command[0], "args": self.command[1..]}})
    }

    fn to_json(&self) -> serde_json::Value {
        json!({
            "folder": text_of(&self.folder.path), "rules": text_of(&self.folder.rules()), "url": self.url, "log": self.log,
            "page": self.page, "person_key": self.person_key().as_deref().map(text_of), "mcpServers": self.servers(),
        })
    }

    fn print(&self) -> Result<()> {
        let shell = |words: &[String]| {
            shlex::try_join(words.iter().map(String::as_str)).map(|line| printable(&line).into_owned())
        };
        say!("\n{} Give your MCP client this in the place of the server's own command:\n", bold("1."));
        say!("claude mcp add {} -- {}\n", self.name, shell(&self.command)?);
        terminal::json_text(&json!({"mcpServers": self.servers()}).to_string());
        say!("\n{} While the client runs, sign or decline its calls here. Keep the link to yourself:\n", bold("2."));
        say!("{}\n", self.page);
        if let Some(key) = self.person_key() {
            say!("The page asks once for your key, {}", printable(&text_of(&key)));
            say!("Whoever can read that file can approve calls, so then move it out of the agent's reach.");
        }
        say!(
            "{}",
            dim(format!("In a terminal instead: . {}; contract inbox", shell(&[text_of(&self.variables_file())])?))
        );
        let page_command =
            [self.command[0].clone(), "gate".into(), "page".into(), format!("--data={}", text_of(&self.folder.path))];
        say!("{}", dim(format!("While no client runs, both need this: {}", shell(&page_command)?)));
        say!(
            "\n{} To let some calls pass without you, edit the rule file, run this again, and restart the client.",
            bold("3.")
        );
        Ok(())
    }
}
