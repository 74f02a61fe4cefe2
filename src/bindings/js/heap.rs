//! The wasm heap.
//!
//! An allocator grows the memory by a page or two at a time, and once the memory is large, V8
//! collects garbage on every growth. Parsing a few megabytes of small values then takes minutes. So
//! the room for a large input is claimed in one step.

/// It is smaller and quicker than Rust's own allocator for wasm.
#[cfg(target_arch = "wasm32")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

const MIB: usize = 1024 * 1024;
/// Half of what a Cloudflare Worker may use.
pub(super) const MAX_OUTPUT_FOOTPRINT: usize = 64 * MIB;
const MAX_ROOM: usize = 512 * MIB;

/// About how many bytes a JSON text takes once parsed. 0 for a text too short to matter.
pub(super) fn footprint(json: &str) -> usize {
    if json.len() < MIB / 8 {
        return 0;
    }
    let (mut total, mut in_string) = (json.len(), false);
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => drop(bytes.next()),
            (b'{', false) => total = total.saturating_add(448),
            (b'[', false) => total = total.saturating_add(112),
            (b',', false) => total = total.saturating_add(48),
            _ => {}
        }
    }
    total
}

pub(super) fn make_room(bytes: usize) {
    // If there is no such room, the estimate may still have been too high.
    let mut room = Vec::<u8>::new();
    let _ = room.try_reserve_exact(bytes.min(MAX_ROOM));
    std::hint::black_box(room);
}
