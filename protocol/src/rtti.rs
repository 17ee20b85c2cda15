//! Finds an object's base classes from the Itanium ABI's run-time type information.

use crate::Address;
use crate::snapshot::Memory;

pub struct Base {
    /// Mangled.
    pub name: Vec<u8>,
    /// Its `type_info`.
    pub class: Address,
    pub offset: i64,
    pub is_public: bool,
    pub has_vptr: bool,
}

impl Base {
    /// A class nested in an instance has the same prefix, but its name does not end with the
    /// template's arguments.
    pub fn is_instance_of(&self, template_prefix: &str) -> bool {
        let prefix = template_prefix.as_bytes();
        self.name == prefix || self.name.starts_with(prefix) && self.name.ends_with(b"EE")
    }
}

/// The class of the complete object at `whole` and each of its bases. Empty without RTTI, or if
/// there is no such object.
pub fn bases(memory: &dyn Memory, whole: Address) -> Vec<Base> {
    let mut found = Vec::new();
    let class = class_of(memory, whole);
    class
        .and_then(|class| visit(memory, whole, class, 0, true, &mut found))
        .map_or(vec![], |()| found)
}

fn class_of(memory: &dyn Memory, object: Address) -> Option<Address> {
    memory.pointer(memory.pointer(object)?.offset(-8)).filter(|class| !class.is_null())
}

pub fn name_of(memory: &dyn Memory, class: Address) -> Option<Vec<u8>> {
    let start = memory.pointer(class + 8)?;
    let bytes = (0..).map_while(|i| memory.integer(start + i, 1));
    Some(bytes.take_while(|&byte| byte != 0).map(|byte| byte as u8).collect())
}

fn visit(
    memory: &dyn Memory,
    whole: Address,
    class: Address,
    offset: i64,
    is_public: bool,
    found: &mut Vec<Base>,
) -> Option<()> {
    let object = whole.offset(offset);
    let name = name_of(memory, class)?;
    if found.iter().any(|base| base.offset == offset && base.name == name) {
        return Some(());
    }
    let vtable = memory.pointer(object).unwrap_or(Address::NULL);
    // RTTI does not say which bases are polymorphic, but a vtable names its class and its place.
    let has_vptr = class_of(memory, object) == class_of(memory, whole)
        && memory.integer(vtable.offset(-16), 8) == Some(-offset as u64);
    found.push(Base { name, class, offset, is_public, has_vptr });
    match name_of(memory, class_of(memory, class)?)?.as_slice() {
        b"N10__cxxabiv120__si_class_type_infoE" => {
            visit(memory, whole, memory.pointer(class + 16)?, offset, is_public, found)
        }
        b"N10__cxxabiv121__vmi_class_type_infoE" => {
            for index in 0..memory.integer(class + 20, 4)? {
                let entry = class + 24 + 16 * index;
                let flags = memory.integer(entry + 8, 8)? as i64;
                let is_virtual = flags & 1 == 1;
                let step = match is_virtual {
                    true => memory.integer(vtable.offset(flags >> 8), 8)? as i64,
                    false => flags >> 8,
                };
                let is_public = is_public && flags & 2 != 0;
                visit(memory, whole, memory.pointer(entry)?, offset + step, is_public, found)?;
            }
            Some(())
        }
        b"N10__cxxabiv117__class_type_infoE" => Some(()),
        _ => None,
    }
}
