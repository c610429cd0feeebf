//! The core options: the renderer's table, and those that only the core has.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tessera_model::options::{Category, Declaration, Options, TABLE, Value};

use crate::frontend::variables::{self, Variable};
use crate::lock;

pub const CONTENT: Category =
    Category { key: "content", label: "Content", help: "What the core plays and records." };

const RECORD: Declaration = Declaration {
    key: "tessera_record",
    category: CONTENT,
    label: "Record a GS Dump",
    help: "Writes everything that the GS receives to a .gs.zst file in tessera/ in the save folder, \
           until this is switched off. The file replays in Tessera and PCSX2, and grows quickly.",
    values: &[Value { name: "off", label: "Off" }, Value { name: "on", label: "On" }],
    default: "off",
    visible: |_| true,
};

/// Which rows of the table the menu was last told to show.
static VISIBLE: Mutex<[bool; TABLE.len()]> = Mutex::new([true; TABLE.len()]);

/// RetroArch forgets that options have changed once one is read, as its menu makes the core do.
static CHANGED_IN_MENU: AtomicBool = AtomicBool::new(false);

pub fn declare() {
    extern "C" fn update_menu() -> bool {
        CHANGED_IN_MENU.store(true, Relaxed);
        crate::lifecycle::guard(|| Settings::read().update_menu())
    }
    let variable = |row: &Declaration| Variable {
        key: row.key,
        label: row.label,
        help: row.help,
        category: row.category,
        values: row.values.iter().map(|value| (value.name.into(), value.label.into())).collect(),
        default: row.default.into(),
    };
    let rows = TABLE.iter().chain([&RECORD]).map(variable);
    variables::declare(&rows.chain(crate::module::option()).collect::<Vec<_>>());
    variables::on_menu_change(update_menu);
}

/// Whether any option may have changed since the last call.
pub fn changed() -> bool {
    variables::changed() | CHANGED_IN_MENU.swap(false, Relaxed)
}

pub struct Settings {
    pub options: Options,
    pub record: bool,
}

impl Settings {
    pub fn read() -> Self {
        let mut options = Options::default();
        for row in TABLE {
            if let Some(Err(error)) = variables::get(row.key).map(|v| options.set(row.key, &v)) {
                log::warn!("{error}");
            }
        }
        Self { options, record: variables::get(RECORD.key).is_some_and(|value| value == "on") }
    }

    /// Hides the options that cannot apply, and returns whether that changes the menu.
    pub fn update_menu(&self) -> bool {
        let visible = std::array::from_fn(|row| (TABLE[row].visible)(&self.options));
        TABLE.iter().zip(visible).for_each(|(row, shown)| variables::set_visible(row.key, shown));
        std::mem::replace(&mut *lock(&VISIBLE), visible) != visible
    }
}
