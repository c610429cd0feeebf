//! `docs/options.md` comes from the option table. `TESSERA_BLESS=1` rewrites it.

use std::fmt::Write;
use std::{env, fs};

use tessera_model::options::{CATEGORIES, TABLE};
use tessera_tests::programs::repository;

const INTRODUCTION: &str = "\
# Options

<!-- Written from gs/model/src/options.rs by `TESSERA_BLESS=1 cargo test --test display manual`. -->

Every option takes effect while running. RetroArch lists them under Core Options and hides any that
cannot apply beside the others. The command takes `--set KEY=VALUE`, and the Rust and C libraries
take the same keys and values. Defaults are in bold. [The display](display.md) says how they work.
";

fn page() -> Result<String, std::fmt::Error> {
    let mut page = String::from(INTRODUCTION);
    for category in CATEGORIES {
        write!(page, "\n## {}\n\n{}\n\n", category.label, category.help)?;
        writeln!(page, "| Option | Values | Effect |\n|---|---|---|")?;
        for option in TABLE.iter().filter(|option| option.category == *category) {
            let values = option.values.iter().map(|value| match value.name == option.default {
                true => format!("**`{}`**", value.name),
                false => format!("`{}`", value.name),
            });
            let values = values.collect::<Vec<_>>().join(", ");
            writeln!(
                page,
                "| {}<br>`{}` | {values} | {} |",
                option.label, option.key, option.help
            )?;
        }
    }
    Ok(page)
}

#[test]
fn the_options_page_is_current() {
    let (path, page) = (repository().join("docs/options.md"), page().unwrap());
    if env::var_os("TESSERA_BLESS").is_some() {
        fs::write(&path, &page).unwrap();
    }
    let stored = fs::read_to_string(path).unwrap();
    assert!(stored.lines().eq(page.lines()), "docs/options.md is stale: run with TESSERA_BLESS=1");
}
