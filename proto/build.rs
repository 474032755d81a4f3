//! Generates the gRPC code with protox, so that building needs no `protoc`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=mdrscan.proto\ncargo::rerun-if-changed=journal.proto");
    Ok(tonic_prost_build::configure().compile_fds(protox::compile(["mdrscan.proto"], ["."])?)?)
}
