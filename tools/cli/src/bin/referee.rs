//! The `referee` command.

fn main() -> std::process::ExitCode {
    countersign::referee_cli::main()
}
