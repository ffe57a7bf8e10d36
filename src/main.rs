//! The `diorama` command.

fn main() -> std::process::ExitCode {
    diorama::main()
}
