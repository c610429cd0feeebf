//! The mock frontend's answers to environment commands.

use std::ffi::{CStr, c_char, c_uint, c_void};
use std::mem::transmute_copy;
use std::ptr;

use libretro_rs::sys::{self, *};

use super::{Declared, abi, context, gpu, state, violation};

/// # Safety
/// `text` must be null or a C string.
unsafe fn string(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) });
    text.map_or(String::new(), |text| text.to_string_lossy().into_owned())
}

/// The items of a C list before the one whose first field is null.
///
/// # Safety
/// `first` must be such a list, of a type that begins with a pointer.
unsafe fn list<T: Copy>(first: *const T) -> impl Iterator<Item = T> {
    // SAFETY: the caller's promise; reading stops at the terminator.
    (0..).map_while(move |i| unsafe {
        (!first.add(i).cast::<*const c_void>().read().is_null()).then(|| first.add(i).read())
    })
}

/// Stable Rust cannot define a variadic function, so this one takes the core's one format.
unsafe extern "C" fn log(level: retro_log_level, format: *const c_char, text: *const c_char) {
    // SAFETY: the format is a C string, and says that the next argument is one too.
    unsafe {
        if CStr::from_ptr(format) != c"[Tessera] %s\n" {
            return violation("text reached the log as a format");
        }
        state().log.push((level, string(text)));
    }
}

extern "C" fn rumble(port: c_uint, motor: retro_rumble_effect, strength: u16) -> bool {
    state().rumble[port as usize][motor as usize] = strength;
    true
}

/// # Safety
/// The strings must be C strings, and `values` a terminated list.
unsafe fn declared(
    [key, help, category, default]: [*const c_char; 4],
    values: &[retro_core_option_value],
) -> Declared {
    // SAFETY: the caller's promise.
    unsafe {
        let values = list(values.as_ptr()).map(|value| string(value.value)).collect();
        Declared::new(string(key), string(help), string(category), values, string(default))
    }
}

/// Reads options in the form of `command`.
///
/// # Safety
/// `data` must be the argument of `command`.
unsafe fn options(command: c_uint, data: *mut c_void) -> Vec<Declared> {
    // SAFETY: the caller's promise.
    unsafe {
        match command {
            RETRO_ENVIRONMENT_SET_VARIABLES => list(data.cast::<retro_variable>())
                .map(|variable| {
                    let text = string(variable.value);
                    let values = text.split_once("; ").unwrap_or_default().1;
                    let values: Vec<_> = values.split('|').map(String::from).collect();
                    let (key, default) = (string(variable.key), values[0].clone());
                    Declared::new(key, String::new(), String::new(), values, default)
                })
                .collect(),
            RETRO_ENVIRONMENT_SET_CORE_OPTIONS => list(data.cast::<retro_core_option_definition>())
                .map(|d| declared([d.key, d.info, ptr::null(), d.default_value], &d.values))
                .collect(),
            _ => {
                let options = *data.cast::<retro_core_options_v2>();
                let known: Vec<_> = list(options.categories).map(|c| string(c.key)).collect();
                list(options.definitions)
                    .map(|d| declared([d.key, d.info, d.category_key, d.default_value], &d.values))
                    .inspect(|option| {
                        if !known.contains(&option.category) {
                            violation(format!("{} has an undeclared category", option.key));
                        }
                    })
                    .collect()
            }
        }
    }
}

pub unsafe extern "C" fn environment(command: c_uint, data: *mut c_void) -> bool {
    if gpu::holds_queue_lock() {
        violation("an environment call under lock_queue");
    }
    // SAFETY: `data` is the argument that `libretro.h` gives for `command`.
    let answer = unsafe { answer(command, data) };
    let reset = {
        let state = state();
        state.capabilities.resets_on_av_info && state.gpu.is_some()
    };
    if answer && reset && command == RETRO_ENVIRONMENT_SET_SYSTEM_AV_INFO {
        context::destroy(true);
        context::create();
    }
    answer
}

/// # Safety
/// `data` must be the argument of `command`.
unsafe fn answer(command: c_uint, data: *mut c_void) -> bool {
    let state = &mut *state();
    let can = state.capabilities;
    if state.refusing {
        return false;
    }
    // SAFETY: the caller's promise.
    unsafe {
        match command {
            RETRO_ENVIRONMENT_SET_SUPPORT_NO_GAME | RETRO_ENVIRONMENT_SET_INPUT_DESCRIPTORS => {}
            RETRO_ENVIRONMENT_GET_CAN_DUPE => *data.cast() = true,
            RETRO_ENVIRONMENT_GET_INPUT_BITMASKS => return can.recent,
            RETRO_ENVIRONMENT_GET_LOG_INTERFACE => {
                *data.cast::<retro_log_callback>() = transmute_copy(&(log as *const ()));
            }
            RETRO_ENVIRONMENT_GET_RUMBLE_INTERFACE => {
                *data.cast() = retro_rumble_interface { set_rumble_state: Some(rumble) };
            }
            RETRO_ENVIRONMENT_GET_SYSTEM_DIRECTORY => *data.cast() = state.folders[0].as_ptr(),
            RETRO_ENVIRONMENT_GET_SAVE_DIRECTORY => *data.cast() = state.folders[1].as_ptr(),

            RETRO_ENVIRONMENT_GET_MESSAGE_INTERFACE_VERSION if can.recent => *data.cast() = 1u32,
            RETRO_ENVIRONMENT_SET_MESSAGE_EXT if can.recent => {
                state.messages.push(string((*data.cast::<retro_message_ext>()).msg));
            }
            RETRO_ENVIRONMENT_SET_MESSAGE => {
                state.messages.push(string((*data.cast::<retro_message>()).msg));
            }

            RETRO_ENVIRONMENT_GET_CORE_OPTIONS_VERSION if can.options > 0 => {
                *data.cast() = can.options;
            }
            RETRO_ENVIRONMENT_SET_VARIABLES
            | RETRO_ENVIRONMENT_SET_CORE_OPTIONS
            | RETRO_ENVIRONMENT_SET_CORE_OPTIONS_V2 => {
                let forms = [
                    RETRO_ENVIRONMENT_SET_VARIABLES,
                    RETRO_ENVIRONMENT_SET_CORE_OPTIONS,
                    RETRO_ENVIRONMENT_SET_CORE_OPTIONS_V2,
                ];
                if command != forms[can.options as usize] {
                    violation(format!("options came as command {command}"));
                }
                state.options = options(command, data);
            }
            RETRO_ENVIRONMENT_GET_VARIABLE_UPDATE => {
                *data.cast() = std::mem::take(&mut state.options_changed);
            }
            RETRO_ENVIRONMENT_GET_VARIABLE => {
                let variable = &mut *data.cast::<sys::retro_variable>();
                let option = state.option(&string(variable.key));
                variable.value = option.map_or(ptr::null(), |option| option.value.as_ptr());
                // As in RetroArch, which is a trap for a core that reads options in its menu.
                state.options_changed = false;
            }
            RETRO_ENVIRONMENT_SET_CORE_OPTIONS_DISPLAY if can.options > 0 => {
                let display = *data.cast::<retro_core_option_display>();
                if let Some(option) = state.option(&string(display.key)) {
                    option.visible = display.visible;
                }
            }
            RETRO_ENVIRONMENT_SET_CORE_OPTIONS_UPDATE_DISPLAY_CALLBACK if can.options > 1 => {
                let argument = *data.cast::<retro_core_options_update_display_callback>();
                state.update_menu = argument.callback;
            }

            RETRO_ENVIRONMENT_SET_GEOMETRY | RETRO_ENVIRONMENT_SET_SYSTEM_AV_INFO => {
                let (Some(av), true) = (&mut state.av, state.running) else {
                    violation("geometry outside retro_run");
                    return false;
                };
                let largest = |g: retro_game_geometry| (g.max_width, g.max_height);
                if largest(*data.cast()) != largest(av.geometry) {
                    violation("a new largest size resets RetroArch's context");
                }
                av.geometry = *data.cast();
                if command == RETRO_ENVIRONMENT_SET_SYSTEM_AV_INFO {
                    *av = *data.cast();
                    state.av_changes += 1;
                }
            }

            RETRO_ENVIRONMENT_SET_HW_RENDER if can.vulkan => {
                let request = *data.cast::<retro_hw_render_callback>();
                if request.context_type != retro_hw_context_type_RETRO_HW_CONTEXT_VULKAN
                    || request.cache_context
                {
                    violation("SET_HW_RENDER must ask for an uncached Vulkan context");
                }
                state.hardware = Some(request);
            }
            abi::GET_NEGOTIATION_INTERFACE_SUPPORT if can.negotiation > 1 => {
                (*data.cast::<abi::InterfaceHeader>()).version = can.negotiation;
            }
            RETRO_ENVIRONMENT_SET_HW_RENDER_CONTEXT_NEGOTIATION_INTERFACE => {
                let negotiation = *data.cast::<abi::Negotiation>();
                if negotiation.header.version != can.negotiation {
                    violation("old frontends ignore any other negotiation version");
                }
                if state.hardware.is_none() || negotiation.destroy_device.is_some() {
                    violation("negotiation follows SET_HW_RENDER and has no destroy_device");
                }
                state.negotiation = data.cast();
            }
            RETRO_ENVIRONMENT_GET_HW_RENDER_INTERFACE => {
                let Some(interface) = &state.interface else { return false };
                *data.cast() = ptr::from_ref::<abi::RenderInterface>(interface);
            }
            _ => return false,
        }
    }
    true
}
