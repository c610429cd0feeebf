//! MoltenVK translates shaders with SPIRV-Cross, so each must survive that.

use std::fs;
use std::path::Path;
use std::process::Command;

#[test]
fn every_shader_translates_to_metal() {
    let files = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let sources = files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shaders"));
    for source in sources.filter(|path| path.extension().is_some_and(|suffix| suffix == "comp")) {
        let variants = files(env!("OUT_DIR").as_ref());
        let variants: Vec<_> = variants.filter(|v| v.file_prefix() == source.file_stem()).collect();
        assert!(!variants.is_empty(), "{} was not compiled", source.display());
        for spirv in variants {
            let output = Command::new("spirv-cross")
                .arg(&spirv)
                .args(["--msl", "--msl-version", "20200"])
                .output()
                .expect("spirv-cross is missing: run the tests through `make test`");
            let [metal, errors] =
                [&output.stdout, &output.stderr].map(|t| String::from_utf8_lossy(t));
            assert!(output.status.success(), "{}: {errors}", spirv.display());
            assert!(
                metal.contains("kernel void") && !metal.contains("unimplemented op"),
                "{metal}"
            );
        }
    }
}
