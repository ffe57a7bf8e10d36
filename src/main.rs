//! The `diorama` command.

/// A short run mostly waits for fresh memory. mimalloc takes it in large pieces, where glibc's
/// allocator asks the system page by page on all threads but the first. Its settings are in
/// `.cargo/config.toml`.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    diorama::main()
}
