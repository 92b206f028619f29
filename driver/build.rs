//! Builds the runtime and puts it, with its headers, inside the compiler: `cargo install` copies executables only.

#[path = "support/c_library.rs"]
mod c_library;
#[path = "support/includes.rs"]
mod includes;
#[path = "support/libraries/mod.rs"]
mod libraries;
#[path = "support/mpi.rs"]
mod mpi;
#[path = "support/stubs.rs"]
mod stubs;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ObjectSymbol, elf};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::offset_of;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Symbol = elf::Sym64<object::LittleEndian>;

/// The symbols that programs see. The rest of the runtime, and Rust's library, is hidden from them.
const PUBLIC_PREFIXES: [&str; 2] = ["acc_", "__accrt_"];

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let library = out.join("libaccrt.a");
    let functions = c_library::unreserved_functions();
    let (assembly, mpi_stubs) = (libraries::generate(&out), out.join("mpi.o"));
    if is_only_checking() {
        // A path that does not exist has this script run again, so a real build never keeps the empty library.
        println!("cargo::rerun-if-changed=no-such-file");
        for file in [&library, &mpi_stubs] {
            fs::write(file, "").expect("OUT_DIR can be written");
        }
    } else {
        println!("cargo::rerun-if-changed=../runtime");
        println!("cargo::rerun-if-changed=support");
        let mut members = vec![prelink(&build_runtime(&out), &out)];
        let separate = ["support/lib3f.c", "support/fortran_print.c"];
        members.extend(cc::Build::new().files(separate).opt_level(2).debug(false).compile_intermediates());
        // With the stubs first, the linker's first pass takes the static ones if asked, and its second the others.
        let stubs = c_library::redirect_calls(&members, &functions, &out);
        members.splice(..0, stubs);
        members.extend(cc::Build::new().files(assembly).debug(false).compile_intermediates());
        // In the archive they would stand in for an MPI that is missing.
        run(Command::new("as").arg(mpi::generate(&out)).arg("-o").arg(&mpi_stubs));
        let _ = fs::remove_file(&library);
        run(Command::new("ar").arg("qcsD").arg(&library).args(members));
    }
    fs::write(out.join("c_functions.txt"), Vec::from_iter(functions).join("\n")).expect("OUT_DIR can be written");
    fs::write(out.join("embedded.rs"), embedding(&library, &mpi_stubs, &out)).expect("OUT_DIR can be written");
}

/// Cargo does not tell a script that it runs under `cargo check` or clippy, but its command line does.
fn is_only_checking() -> bool {
    let command_line = fs::read_to_string(format!("/proc/{}/cmdline", std::os::unix::process::parent_id()));
    command_line.is_ok_and(|line| line.split('\0').nth(1) == Some("check"))
}

/// It needs its own profile, since a panic must not unwind into the user's C.
fn build_runtime(out: &Path) -> PathBuf {
    let profile = if env::var("PROFILE").as_deref() == Ok("release") { "runtime" } else { "runtime-dev" };
    let target_folder = out.join("target");
    let mut cargo = Command::new(env::var_os("CARGO").expect("cargo sets CARGO"));
    cargo.args(["rustc", "--package", "acc-runtime", "--lib", "--crate-type", "staticlib", "--profile", profile]);
    // What was chosen for the compiler, such as its processor or its instrumentation, must not reach users' programs.
    for variable in ["CARGO_BUILD_TARGET", "CARGO_BUILD_BUILD_DIR", "CARGO_ENCODED_RUSTFLAGS"] {
        cargo.env_remove(variable);
    }
    run(cargo.arg("--target-dir").arg(&target_folder));
    target_folder.join(profile).join("libacc_runtime.a")
}

/// Reduces the archive to one small object, so that users' links are quick and cannot clash with other Rust code.
fn prelink(archive: &Path, out: &Path) -> PathBuf {
    let symbols = public_symbols(archive);
    let object = out.join("runtime.o");
    let mut linker = Command::new("ld");
    linker
        .args(["-r", "--gc-sections", "--force-group-allocation", "--strip-debug", "-z", "noexecstack", "-o"])
        .arg(&object);
    linker.args(["-T", "support/prelink.ld"]);
    run(linker.args(symbols.iter().map(|name| format!("--undefined={name}"))).arg(archive));
    let mut copier = Command::new("objcopy");
    copier.args(["--remove-section=.llvmbc", "--remove-section=.llvmcmd", "--strip-unneeded"]);
    run(copier.args(symbols.iter().map(|name| format!("--keep-global-symbol={name}"))).arg(&object));
    protect_routines(&object);
    object
}

/// Makes a shared library call its own `acc_*` routines, even in a process that loaded libgomp's first. Neither rustc
/// nor objcopy can set a symbol's visibility. The routines are also weak, since a program may use such a name itself.
fn protect_routines(path: &Path) {
    let mut bytes = fs::read(path).expect("the object was just written");
    let file = object::File::parse(&*bytes).expect("the linker writes ELF");
    let (table, _) = file.section_by_name(".symtab").and_then(|table| table.file_range()).expect("it has symbols");
    let is_routine =
        |symbol: &object::Symbol| symbol.is_global() && symbol.name().is_ok_and(|name| name.starts_with("acc_"));
    let indices: Vec<_> = file.symbols().filter(is_routine).map(|symbol| symbol.index().0).collect();
    for index in indices {
        let symbol = &mut bytes[table as usize + index * size_of::<Symbol>()..];
        symbol[offset_of!(Symbol, st_info)] = elf::STB_WEAK << 4 | elf::STT_FUNC;
        symbol[offset_of!(Symbol, st_other)] = elf::STV_PROTECTED;
    }
    fs::write(path, bytes).expect("OUT_DIR can be written");
}

fn public_symbols(archive: &Path) -> Vec<String> {
    let bytes = fs::read(archive).expect("the runtime was built");
    let members = ArchiveFile::parse(&*bytes).expect("the runtime is an archive").members().flatten();
    let mut names = Vec::new();
    for object in members.filter_map(|member| object::File::parse(member.data(&*bytes).ok()?).ok()) {
        let defined = object.symbols().filter(|symbol| symbol.is_global() && !symbol.is_undefined());
        names.extend(defined.filter_map(|symbol| symbol.name().ok().map(str::to_owned)));
    }
    names.retain(|name| PUBLIC_PREFIXES.iter().any(|prefix| name.starts_with(prefix)));
    names
}

/// The Rust source that `cache.rs` includes.
fn embedding(library: &Path, mpi_stubs: &Path, out: &Path) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../runtime/include");
    let mut headers: Vec<_> =
        fs::read_dir(&folder).expect("the runtime has headers").flatten().map(|entry| entry.path()).collect();
    headers.sort();
    headers.push(out.join("libraries.f90"));
    headers.extend(includes::generate(&folder, out));
    let entry = |path: &PathBuf| format!("({:?}, include_bytes!({path:?})),", path.file_name().unwrap_or_default());
    format!(
        "const LIBRARY: &[u8] = include_bytes!({library:?});\nconst LIBRARY_HASH: &str = {:?};\n\
         const MPI_STUBS: &[u8] = include_bytes!({mpi_stubs:?});\n\
         const HEADERS: &[(&str, &[u8])] = &[{}];\nconst HEADERS_HASH: &str = {:?};\n",
        hash(&[library.to_owned(), mpi_stubs.to_owned()]),
        headers.iter().map(entry).collect::<String>(),
        hash(&headers),
    )
}

fn hash(files: &[PathBuf]) -> String {
    let mut hasher = DefaultHasher::new();
    for file in files {
        (file.file_name(), fs::read(file).expect("the file was just listed or written")).hash(&mut hasher);
    }
    format!("{:016x}", hasher.finish())
}

fn run(command: &mut Command) {
    let status = command.status().unwrap_or_else(|error| panic!("cannot run {:?}: {error}", command.get_program()));
    assert!(status.success(), "{:?} failed", command.get_program());
}
