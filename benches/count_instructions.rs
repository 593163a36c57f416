//! A plugin for qemu that counts the instructions which a program carries out, and prints their
//! number on standard error at the end. `scripts/check-arm` uses it, since the time that a program
//! takes under emulation says nothing of a real processor.
#![cfg(target_os = "linux")]
#![allow(unsafe_code, reason = "qemu's interface for plugins is in C")]

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Tells qemu that a callback reads no registers.
const NO_REGISTERS: c_int = 0;

static INSTRUCTIONS: AtomicU64 = AtomicU64::new(0);

/// The version of the interface that the plugin is written for. qemu 9 and later refuse version 1,
/// and earlier ones refuse any other. The functions below are the same in both.
#[unsafe(export_name = "qemu_plugin_version")]
pub static VERSION: c_int = if option_env!("QEMU_9_OR_LATER").is_some() {
    2
} else {
    1
};

// qemu translates a program in blocks of instructions, each of which is carried out as a whole.
unsafe extern "C" {
    fn qemu_plugin_register_vcpu_tb_trans_cb(
        plugin: u64,
        callback: unsafe extern "C" fn(u64, *mut c_void),
    );
    fn qemu_plugin_register_vcpu_tb_exec_cb(
        block: *mut c_void,
        callback: extern "C" fn(c_uint, *mut c_void),
        flags: c_int,
        data: *mut c_void,
    );
    fn qemu_plugin_register_atexit_cb(
        plugin: u64,
        callback: extern "C" fn(u64, *mut c_void),
        data: *mut c_void,
    );
    fn qemu_plugin_tb_n_insns(block: *const c_void) -> usize;
}

/// Called by qemu when it has loaded the plugin.
#[unsafe(no_mangle)]
pub extern "C" fn qemu_plugin_install(
    plugin: u64,
    _information: *const c_void,
    _argument_count: c_int,
    _arguments: *const *const c_char,
) -> c_int {
    // SAFETY: The plugin's number comes from qemu, and the callbacks have the types that it expects.
    unsafe {
        qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translation);
        qemu_plugin_register_atexit_cb(plugin, on_exit, std::ptr::null_mut());
    }
    0
}

/// # Safety
/// `block` must be the block that qemu is translating.
unsafe extern "C" fn on_translation(_plugin: u64, block: *mut c_void) {
    // SAFETY: The caller guarantees the block. qemu only hands the last argument back, so it can
    // carry a number in place of an address.
    unsafe {
        let length = std::ptr::without_provenance_mut(qemu_plugin_tb_n_insns(block));
        qemu_plugin_register_vcpu_tb_exec_cb(block, on_execution, NO_REGISTERS, length);
    }
}

extern "C" fn on_execution(_processor: c_uint, length: *mut c_void) {
    INSTRUCTIONS.fetch_add(length.addr() as u64, Relaxed);
}

extern "C" fn on_exit(_plugin: u64, _data: *mut c_void) {
    eprintln!("instructions: {}", INSTRUCTIONS.load(Relaxed));
}
