//! The `pcalab` program.

#[global_allocator]
static ALLOCATOR: pcalab_eval::CountingAllocator = pcalab_eval::CountingAllocator;

fn main() -> std::process::ExitCode {
    pcalab_cli::run(std::env::args_os()).into()
}
