//! Generates the headers from the Rust declarations, and compares them with those in `include/`.
//!
//! `make headers` rewrites them. Only this test needs the generator, so a plain build goes without.

use std::path::Path;
use std::{env, fs};

use cbindgen::{Builder, Config};

/// The comment, name and arguments of each function that exports and modules share.
macro_rules! describe {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $kind:ty),*);)*) => {
        [$((
            stringify!($(#[$doc])*),
            stringify!($name),
            stringify!((gs: *mut TesseraGs $(, $argument: $kind)*) -> TesseraResult),
        )),*]
    };
}

/// Generates `include/NAME.h` with `headers/NAME.toml`. `files` follow the Rust text `declarations`.
fn check(name: &str, files: &[&str], declarations: &str) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let source = tempfile::Builder::new().suffix(".rs").tempfile().unwrap();
    fs::write(&source, declarations).unwrap();
    let config = Config::from_file(root.join(format!("headers/{name}.toml"))).unwrap();
    let builder = Builder::new().with_config(config).with_src(source.path());
    let builder = files.iter().fold(builder, |builder, file| builder.with_src(root.join(file)));
    let mut header = Vec::new();
    builder.generate().unwrap().write(&mut header);

    let path = root.join(format!("include/{name}.h"));
    if env::var_os("TESSERA_WRITE_HEADERS").is_some() {
        fs::write(&path, &header).unwrap();
    }
    assert!(fs::read(&path).unwrap() == header, "{name}.h is out of date: run `make headers`");
}

#[test]
fn the_library_header_is_current() {
    let exports = tessera_ffi::gs_functions!(describe).map(|(doc, name, signature)| {
        format!("{doc} #[no_mangle] pub extern \"C\" fn tessera_{name}{signature} {{}}")
    });
    let own =
        ["report", "create", "frame", "options", "state", "dump"].map(|f| format!("src/{f}.rs"));
    let files = [&["../ffi/src/types.rs"], &own.each_ref().map(String::as_str)[..]].concat();
    check("tessera", &files, &exports.concat());
}

#[test]
fn the_module_header_is_current() {
    let fields = tessera_ffi::gs_functions!(describe)
        .map(|(_, name, signature)| format!("pub {name}: extern \"C\" fn{signature},"));
    let table = format!(
        "/// The GS's functions. Each is the one that tessera.h describes, with tessera_ before its name.
        #[repr(C)]
        pub struct TesseraGsFunctions {{
            pub size: u32,
            pub last_error: extern \"C\" fn() -> *const c_char,
            {}
        }}",
        fields.concat()
    );
    check("tessera_host", &["../ffi/src/host.rs"], &table);
}
