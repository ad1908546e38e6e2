//! The `contract` command.

fn main() -> std::process::ExitCode {
    countersign::contract_cli::main()
}
