//! The option table, by key.

use std::collections::HashMap;
use std::ffi::{CString, c_char};
use std::sync::LazyLock;

use tessera_ffi::pointers::{self, Extensible, Out, null};
use tessera_ffi::types::TesseraResult;
use tessera_ffi::{Fault, TesseraGs, enter, guard};
use tessera_model::options::{Declaration, TABLE, Value};

/// An option, for a host's settings menu. The text lasts as long as the library.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TesseraOption {
    pub size: u32,
    pub key: *const c_char,
    pub category: *const c_char,
    pub label: *const c_char,
    pub help: *const c_char,
    pub default_value: *const c_char,
    /// The values, and what a menu shows for each, with '|' between them.
    pub values: *const c_char,
    pub value_labels: *const c_char,
}

// SAFETY: it starts with its size, and holds only pointers.
unsafe impl Extensible for TesseraOption {}

/// The text of a [`TesseraOption`], in its order.
fn texts(option: &Declaration) -> [String; 7] {
    let list = |part: fn(&Value) -> &str| Vec::from_iter(option.values.iter().map(part)).join("|");
    let (names, labels) = (list(|value| value.name), list(|value| value.label));
    let Declaration { key, category, label, help, default, .. } = *option;
    [key, category.label, label, help, default, &names, &labels].map(String::from)
}

/// One of the table's texts or values as a C string that stays.
fn lasting(text: &str) -> *const c_char {
    static STRINGS: LazyLock<HashMap<String, CString>> = LazyLock::new(|| {
        let values = TABLE.iter().flat_map(|option| option.values).map(|value| value.name.into());
        let all = TABLE.iter().flat_map(texts).chain(values);
        all.map(|text| (text.clone(), CString::new(text).unwrap_or_default())).collect()
    });
    STRINGS[text].as_ptr()
}

/// The number of options.
#[unsafe(no_mangle)]
pub extern "C" fn tessera_option_count() -> u32 {
    TABLE.len() as u32
}

/// Describes an option. They are numbered from 0, in menu order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tessera_describe_option(
    index: u32,
    option: *mut TesseraOption,
) -> TesseraResult {
    guard("tessera_describe_option", || {
        let unknown = || Fault::argument(format_args!("there is no option {index}"));
        let [key, category, label, help, default_value, values, value_labels] =
            texts(TABLE.get(index as usize).ok_or_else(unknown)?).map(|text| lasting(&text));
        let size = TesseraOption::SIZE;
        let row =
            TesseraOption { size, key, category, label, help, default_value, values, value_labels };
        // SAFETY: the caller's promise.
        unsafe { Out::sized("option", option) }.map(|out| out.set(row))
    })
}

/// Sets an option from now on, such as "ssaa" to "8x". Letter case is free, and the key's
/// "tessera_" may be left out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tessera_set_option(
    gs: *mut TesseraGs,
    key: *const c_char,
    value: *const c_char,
) -> TesseraResult {
    // SAFETY: the caller's promise.
    unsafe {
        enter("tessera_set_option", gs, |unit| {
            let key = pointers::text(key).ok_or_else(|| null("key"))?;
            let value = pointers::text(value).ok_or_else(|| null("value"))?;
            let options = unit.renderer()?.options().with(&key, &value)?;
            unit.shown = None;
            Ok(unit.renderer()?.set_options(&options)?)
        })
    }
}

/// Gives an option's value, as text that lasts as long as the library.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tessera_get_option(
    gs: *mut TesseraGs,
    key: *const c_char,
    value: *mut *const c_char,
) -> TesseraResult {
    // SAFETY: the caller's promise.
    unsafe {
        enter("tessera_get_option", gs, |unit| {
            let key = pointers::text(key).ok_or_else(|| null("key"))?;
            Out::new("value", value)?.set(lasting(unit.renderer()?.options().get(&key)?));
            Ok(())
        })
    }
}
