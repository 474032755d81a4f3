//! The `mdrscan` program.

fn main() -> std::process::ExitCode {
    mdrscan::program::main(std::env::args_os()).into()
}
