fn main() -> std::process::ExitCode {
    spv_reduce::cli_main()
}
