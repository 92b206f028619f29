//! Types, constants and small functions, each added to the file when it is first used.

use super::File;
use super::function::Printer;
use super::names::identifier;
use crate::emit::atomics::LEAST_UNFLUSHED_TERM;
use crate::emit::library::{Helper, suffix};
use crate::listing;
use acc_abi::opencl::{self, need};
use acc_ir::{Float, Function, Span, Type};

/// The name of the words that `acc_abi::opencl::need::STATE` describes.
pub const STATE: &str = "acc_state";

impl File<'_> {
    pub(super) fn inline_function(&self, signature: &str, body: &str) -> String {
        format!("{} {signature} {{\n  {}\n}}\n", self.function_keywords(), body.replace('\n', "\n  "))
    }

    pub(super) fn function_keywords(&self) -> &'static str {
        self.choose("static __device__", "static")
    }

    /// The type in which values are computed. A pointer's depends on where it points, and is not asked here.
    pub(super) fn value_type(&self, ty: &Type) -> String {
        match ty {
            Type::Bool => "bool".into(),
            _ => self.stored_type(ty),
        }
    }

    /// The type that has the host's layout.
    pub(super) fn stored_type(&self, ty: &Type) -> String {
        match ty {
            Type::Bool => "uchar".into(),
            Type::Pointer => self.choose("char *", "ulong").into(),
            Type::Integer { bits, signed } => {
                let name = ["char", "short", "int", "long"][bits.ilog2() as usize - 3];
                format!("{}{name}", if *signed { "" } else { "u" })
            }
            Type::Float(Float::F32) => "float".into(),
            Type::Float(Float::F64) => {
                self.need(need::DOUBLE);
                "double".into()
            }
            Type::Float(_) => self.structure(&format!("acc_{}", suffix(ty)), "ulong low, high;", "aligned(16)"),
            Type::Complex(float) => self.define(format!("acc_{}", suffix(ty)), |name| {
                format!("typedef struct {{ {} re, im; }} {name};\n", self.stored_type(&Type::Float(*float)))
            }),
            Type::Record(record) => {
                let name = format!("acc_{}_{}_{}", identifier(&record.name), record.size, record.alignment);
                self.structure(
                    &name,
                    &format!("char bytes[{}];", record.size),
                    &format!("aligned({})", record.alignment),
                )
            }
        }
    }

    fn structure(&self, name: &str, members: &str, attributes: &str) -> String {
        self.define(name, |name| format!("typedef struct __attribute__(({attributes})) {{ {members} }} {name};\n"))
    }

    pub(super) fn stored_word(&self, ty: &Type) -> String {
        identifier(&self.stored_type(ty).replace(" *", "_pointer").replace("acc_", ""))
    }

    /// A type through which to reach bytes that may have been stored as another type.
    pub(super) fn view_type(&self, ty: &Type) -> String {
        self.define(format!("acc_any_{}", self.stored_word(ty)), |name| {
            format!("typedef {} __attribute__((may_alias)) {name};\n", self.stored_type(ty))
        })
    }

    /// A structure whose one member, `value`, may lie at any address.
    pub(super) fn packed_type(&self, ty: &Type) -> String {
        self.define(format!("acc_packed_{}", self.stored_word(ty)), |name| {
            format!("typedef struct __attribute__((packed, may_alias)) {{ {} value; }} {name};\n", self.stored_type(ty))
        })
    }

    /// The function that makes a complex value of two parts.
    pub(super) fn complex_constructor(&self, float: Float) -> String {
        self.define(format!("acc_make_{}", suffix(&Type::Complex(float))), |name| {
            let (pair, part) = (self.value_type(&Type::Complex(float)), self.value_type(&Type::Float(float)));
            self.inline_function(
                &format!("{pair} {name}({part} re, {part} im)"),
                &format!("{pair} z = {{re, im}};\nreturn z;"),
            )
        })
    }

    /// The function that reads a stored value's bytes as another stored type.
    pub(super) fn reinterpretation(&self, from: &Type, to: &Type) -> String {
        self.define(format!("acc_{}_as_{}", self.stored_word(from), self.stored_word(to)), |name| {
            let (from, to) = (self.stored_type(from), self.stored_type(to));
            let body = format!("union {{ {from} from; {to} to; }} bytes;\nbytes.from = value;\nreturn bytes.to;");
            self.inline_function(&format!("{to} {name}({from} value)"), &body)
        })
    }

    pub(super) fn helper(&self, helper: &Helper) -> String {
        self.define(helper.symbol(), |_| {
            let mut function = helper.function(&Span::default());
            listing::tidy(&mut function);
            listing::place_declarations(&mut function);
            Printer::new(self, &function).routine()
        })
    }

    pub(super) fn prototype(&self, routine: &Function) -> String {
        self.define(identifier(&routine.symbol), |_| Printer::new(self, routine).routine_signature() + ";\n")
    }

    /// An array of bytes.
    pub(super) fn constant(&self, name: &str, bytes: &[u8]) -> String {
        let known = self.constants.borrow().iter().position(|known| known == bytes);
        let number = known.unwrap_or_else(|| {
            self.constants.borrow_mut().push(bytes.to_vec());
            self.constants.borrow().len() - 1
        });
        self.define(format!("acc_constant{number}_{}", identifier(name)), |name| {
            let row = |row: &[u8]| row.iter().map(|byte| format!(" {byte},")).collect::<String>();
            let rows: String = [bytes, &[0]].concat().chunks(24).map(|bytes| format!(" {}\n", row(bytes))).collect();
            let keywords = self.choose("static __device__ const", "constant");
            format!("{keywords} uchar {name}[] __attribute__((aligned(16))) = {{\n{rows}}};\n")
        })
    }

    pub(super) fn state(&self) -> String {
        self.need(need::STATE);
        if self.is_opencl() {
            return STATE.to_owned();
        }
        self.define(STATE, |name| format!("static __device__ uint {name}[{}];\n", opencl::STATE_WORDS))
    }

    /// Defines `acc_pointer` and `acc_address`, which convert between OpenCL's pointers and device addresses.
    pub(super) fn address_conversions(&self) {
        self.define("acc_pointer", |_| {
            self.need(need::SEGMENTS);
            let list = |prefix| {
                (0..opencl::SEGMENTS).map(|number| format!("{prefix}acc_s{number}")).collect::<Vec<_>>().join(", ")
            };
            format!(
                include_str!("addresses.cl"),
                parameters = list("global char *"),
                segments = list(""),
                count = opencl::SEGMENTS,
                shared = opencl::SHARED_ADDRESSES_MACRO,
                shift = opencl::TAG_SHIFT,
                first_tag = opencl::FIRST_TAG,
                first_address = opencl::segment_address(0),
            )
        });
    }

    /// OpenCL's atomic addition of a `float` or a `double`, in the address space `space`.
    pub(super) fn atomic_sum(&self, ty: &Type, space: &str) -> String {
        self.define(format!("acc_add_{space}_{}", self.stored_word(ty)), |name| {
            let is_wide = ty.size() == 8;
            self.need(if is_wide { need::WIDE_ATOMICS } else { 0 });
            let (word, atomic, register) = if is_wide { ("ulong", "atom", 'd') } else { ("uint", "atomic", 'f') };
            let is_exact = match is_wide || self.options.flush_to_zero {
                true => String::new(),
                false => format!("if (!(fabs(term) < {LEAST_UNFLUSHED_TERM:?}f)) "),
            };
            let own_space = if space == "local" { "shared" } else { space };
            let instruction = format!(
                "#if {} >= 6\n  {is_exact}{{\n    \
                 asm volatile(\"atom.{own_space}.add.{} %0, [%1], %0;\" : \"+{register}\"(term) : \"l\"((ulong)at) : \"memory\");\n    \
                 return term;\n  }}\n#endif\n",
                opencl::NVIDIA_MACRO,
                suffix(ty),
            );
            format!(
                include_str!("add.cl"),
                name = name,
                ty = self.stored_type(ty),
                space = space,
                word = word,
                atomic = atomic,
                instruction = instruction,
            )
        })
    }

    /// OpenCL's exchange of values of a type that is whole words.
    pub(super) fn exchange(&self, ty: &Type) -> String {
        self.define(format!("acc_exchange_{}", self.stored_word(ty)), |name| {
            format!(include_str!("teams.cl"), name = name, ty = self.value_type(ty), nvidia = opencl::NVIDIA_MACRO)
        })
    }

    /// Defines OpenCL's `acc_j0`, `acc_j1`, `acc_y0` and `acc_y1`.
    pub(super) fn bessel_functions(&self) {
        self.define("acc_j0", |_| {
            self.need(need::DOUBLE);
            include_str!("bessel.cl").into()
        });
    }

    /// Defines CUDA's `acc_lanes` and `acc_exchange`.
    pub(super) fn team_functions(&self) {
        self.define("acc_lanes", |_| include_str!("teams.cu").into());
    }
}
