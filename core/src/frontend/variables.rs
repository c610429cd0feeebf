//! Core options in each form that frontends take: version 2, version 1 and plain variables.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::{mem, ptr};

use libretro_rs::sys;
use tessera_model::options::Category;

use super::{c_string, environment, query};

const VALUE_SLOTS: usize = sys::RETRO_NUM_CORE_OPTION_VALUES_MAX as usize;

pub struct Variable {
    pub key: &'static str,
    pub label: &'static str,
    pub help: &'static str,
    pub category: Category,
    /// Each value with its label.
    pub values: Vec<(String, String)>,
    pub default: String,
}

/// Keeps C strings alive while the frontend copies them.
#[derive(Default)]
struct Strings(RefCell<Vec<CString>>);

impl Strings {
    fn add(&self, text: &str) -> *const c_char {
        let mut strings = self.0.borrow_mut();
        strings.push(c_string(text));
        strings[strings.len() - 1].as_ptr()
    }

    /// The last slot always stays null, to end the list.
    fn values(&self, variable: &Variable) -> [sys::retro_core_option_value; VALUE_SLOTS] {
        let mut values = variable.values.iter().take(VALUE_SLOTS - 1);
        std::array::from_fn(|_| {
            let (value, label) = values
                .next()
                .map_or((ptr::null(), ptr::null()), |(a, b)| (self.add(a), self.add(b)));
            sys::retro_core_option_value { value, label }
        })
    }
}

/// `items`, then the all-null item that ends a list.
///
/// # Safety
/// `T` must hold nothing but raw pointers.
unsafe fn terminated<T>(items: impl Iterator<Item = T>) -> Vec<T> {
    // SAFETY: zero is a valid raw pointer.
    items.chain([unsafe { mem::zeroed() }]).collect()
}

/// Declares the options in the newest form that the frontend knows.
pub fn declare(variables: &[Variable]) {
    let strings = Strings::default();
    // SAFETY: the argument is an unsigned.
    match unsafe { query(sys::RETRO_ENVIRONMENT_GET_CORE_OPTIONS_VERSION, 0u32) }.unwrap_or(0) {
        0 => declare_v0(variables, &strings),
        1 => declare_v1(variables, &strings),
        _ => declare_v2(variables, &strings),
    }
}

fn declare_v0(variables: &[Variable], strings: &Strings) {
    let definitions = variables.iter().map(|variable| {
        // In this form the first value is the default.
        let mut values: Vec<&str> = variable.values.iter().map(|(value, _)| &**value).collect();
        let default = values.iter().position(|value| *value == variable.default);
        values.rotate_left(default.unwrap_or(0));
        let value = strings.add(&format!("{}; {}", variable.label, values.join("|")));
        sys::retro_variable { key: strings.add(variable.key), value }
    });
    // SAFETY: the argument is a terminated list of `retro_variable`, which is two pointers.
    unsafe {
        environment(sys::RETRO_ENVIRONMENT_SET_VARIABLES, terminated(definitions).as_mut_ptr())
    };
}

fn declare_v1(variables: &[Variable], strings: &Strings) {
    let definitions = variables.iter().map(|variable| sys::retro_core_option_definition {
        key: strings.add(variable.key),
        desc: strings.add(variable.label),
        info: strings.add(variable.help),
        values: strings.values(variable),
        default_value: strings.add(&variable.default),
    });
    // SAFETY: the argument is a terminated list of that definition, which is all pointers.
    unsafe {
        environment(sys::RETRO_ENVIRONMENT_SET_CORE_OPTIONS, terminated(definitions).as_mut_ptr())
    };
}

fn declare_v2(variables: &[Variable], strings: &Strings) {
    let mut used = Vec::new();
    for variable in variables {
        if !used.contains(&variable.category) {
            used.push(variable.category);
        }
    }
    let categories = used.iter().map(|category| sys::retro_core_option_v2_category {
        key: strings.add(category.key),
        desc: strings.add(category.label),
        info: strings.add(category.help),
    });
    let definitions = variables.iter().map(|variable| sys::retro_core_option_v2_definition {
        key: strings.add(variable.key),
        desc: strings.add(variable.label),
        desc_categorized: ptr::null(),
        info: strings.add(variable.help),
        info_categorized: ptr::null(),
        category_key: strings.add(variable.category.key),
        values: strings.values(variable),
        default_value: strings.add(&variable.default),
    });
    // SAFETY: the argument points to two terminated lists, whose items are all pointers.
    unsafe {
        let (mut categories, mut definitions) = (terminated(categories), terminated(definitions));
        let mut options = sys::retro_core_options_v2 {
            categories: categories.as_mut_ptr(),
            definitions: definitions.as_mut_ptr(),
        };
        // A false result says only that the frontend shows no categories.
        environment(sys::RETRO_ENVIRONMENT_SET_CORE_OPTIONS_V2, &raw mut options);
    }
}

/// Has the frontend call `callback` whenever its menu changes an option.
pub fn on_menu_change(callback: extern "C" fn() -> bool) {
    let mut argument = sys::retro_core_options_update_display_callback { callback: Some(callback) };
    let command = sys::RETRO_ENVIRONMENT_SET_CORE_OPTIONS_UPDATE_DISPLAY_CALLBACK;
    // SAFETY: the argument has the type that `libretro.h` names.
    unsafe { environment(command, &raw mut argument) };
}

pub fn changed() -> bool {
    // SAFETY: the argument is a bool.
    unsafe { query(sys::RETRO_ENVIRONMENT_GET_VARIABLE_UPDATE, false) }.unwrap_or(false)
}

pub fn get(key: &str) -> Option<String> {
    let key = c_string(key);
    let variable = sys::retro_variable { key: key.as_ptr(), value: ptr::null() };
    // SAFETY: the argument is a `retro_variable`, whose value comes back as a C string or null.
    unsafe {
        let value = query(sys::RETRO_ENVIRONMENT_GET_VARIABLE, variable)?.value;
        (!value.is_null()).then(|| CStr::from_ptr(value).to_string_lossy().into_owned())
    }
}

pub fn set_visible(key: &str, visible: bool) {
    let key = c_string(key);
    let mut display = sys::retro_core_option_display { key: key.as_ptr(), visible };
    // SAFETY: the argument is a `retro_core_option_display`.
    unsafe { environment(sys::RETRO_ENVIRONMENT_SET_CORE_OPTIONS_DISPLAY, &raw mut display) };
}
