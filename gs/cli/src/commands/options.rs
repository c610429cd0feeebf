//! `tessera options`.

use std::io::Write;

use anyhow::Result;
use tessera_model::options::TABLE;

pub fn run(out: &mut impl Write) -> Result<()> {
    for option in TABLE {
        let values: Vec<_> = option.values.iter().map(|value| value.name).collect();
        writeln!(out, "{}={} (default {})", option.key, values.join("|"), option.default)?;
        writeln!(out, "    {}", option.help)?;
    }
    Ok(())
}
