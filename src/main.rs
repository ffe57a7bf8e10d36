fn main() -> std::process::ExitCode {
    diorama::main()
}
