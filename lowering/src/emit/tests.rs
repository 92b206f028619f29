//! Hand-built kernels, and the instructions that they must and must not become.

use super::{Emitted, emit, expand_atomics, expand_output};
use crate::{Options, Targets};
use acc_ir::*;
use acc_source::Diagnostics;

struct Builder {
    function: Function,
    unaliased: Vec<VarId>,
}

fn span() -> Span {
    Span::new("test.c", 7, 1)
}

fn statement(kind: StatementKind) -> Statement {
    Statement::new(&span(), kind)
}

fn assign(place: Place, value: Expr) -> Statement {
    Statement::assign(&span(), place, value)
}

fn collective(collective: Collective) -> Statement {
    statement(StatementKind::Collective(collective.into()))
}

fn geometry(geometry: Geometry) -> Expr {
    Expr::new(Type::I32, ExprKind::Geometry(geometry))
}

fn thread() -> Expr {
    geometry(Geometry::Thread(0))
}

fn math(function: Math, operand: Expr) -> Expr {
    Expr::new(operand.ty.clone(), ExprKind::Math(function, vec![operand]))
}

fn all_targets() -> Options {
    Options {
        targets: Targets { nvidia: true, emulate: true, multicore: true, ..Targets::default() },
        ..Options::default()
    }
}

impl Builder {
    fn new() -> Builder {
        let function = Function { symbol: "kernel".into(), name: "main".into(), span: span(), ..Function::default() };
        Builder { function, unaliased: Vec::new() }
    }

    fn parameter(&mut self, ty: Type) -> Expr {
        let parameter = self.function.add_local("p", ty);
        self.function.parameters.push(parameter);
        self.function.load(parameter)
    }

    fn array(&mut self, ty: Type) -> Place {
        let pointer = self.parameter(Type::Pointer);
        self.unaliased.extend(pointer.as_variable());
        pointer.target(ty, Aliasing::Exclusive)
    }

    fn own_array(&mut self, home: Home, extent: i64) -> Place {
        let dimensions = Dimension::dense(&Type::F32, &[Expr::index(extent)]);
        let variable =
            self.function.add_variable(Variable { name: "t".into(), ty: Type::F32, dimensions, home, span: span() });
        self.function.place(variable)
    }

    fn each(&mut self, [first, last, step]: [Expr; 3], body: impl FnOnce(Expr) -> Block) -> Statement {
        let index = self.function.add_local("i", Type::I32);
        Statement::counted(&span(), Loop::new(index, first, last, step, body(self.function.load(index))))
    }

    fn atomic(&mut self, ty: Type, update: impl FnOnce(Expr, Expr) -> Expr) -> Statement {
        let (target, operand, old) =
            (self.array(ty.clone()), self.parameter(ty.clone()), self.function.add_local("old", ty));
        statement(StatementKind::Atomic { target, old, update: Some(update(self.function.load(old), operand)) })
    }

    fn emit(mut self, body: Block, options: &Options) -> Result<Emitted, String> {
        self.function.body = body;
        verify(&self.function).unwrap();
        let kernel = Kernel {
            function: self.function,
            processor: Processor::Device,
            unaliased: self.unaliased,
            block_threads: Some(128),
            resident_blocks: None,
            likely: Vec::new(),
        };
        let mut program =
            Program { file: "test.c".into(), kernels: [kernel].into_iter().collect(), ..Program::default() };
        let mut diagnostics = Diagnostics::default();
        let prints = expand_output(&mut program, options);
        expand_atomics(&mut program, options);
        emit(&program, &prints, &[], b"stored", options, &mut diagnostics)
            .ok_or_else(|| diagnostics.iter().map(ToString::to_string).collect())
    }

    fn ptx(self, body: Block) -> String {
        self.emit(body, &all_targets()).unwrap().ptx.unwrap()
    }
}

#[track_caller]
fn check(ptx: &str, present: &[&str], absent: &[&str]) {
    for text in present {
        assert!(ptx.contains(text), "no '{text}' in\n{ptx}");
    }
    for text in absent {
        assert!(!ptx.contains(text), "'{text}' in\n{ptx}");
    }
}

fn triad(options: &Options) -> String {
    let mut kernel = Builder::new();
    let [a, b, c] = [(); 3].map(|()| kernel.array(Type::F32));
    let (scale, count) = (kernel.parameter(Type::F32), kernel.parameter(Type::I32));
    let [block, size, grid] = [Geometry::Block(0), Geometry::BlockSize(0), Geometry::GridSize(0)]
        .map(|axis| geometry(axis).convert(Type::I64));
    let bounds = [block * size.clone() + thread().convert(Type::I64), count.convert(Type::I64) - 1, grid * size];
    let body = kernel.each(bounds, |i| {
        let sum = b.element(i.clone()).load() * scale.clone() + c.element(i.clone()).load();
        vec![assign(a.element(i), math(Math::Sqrt, sum) / scale)]
    });
    kernel.emit(vec![body], options).unwrap().ptx.unwrap()
}

#[test]
fn a_grid_stride_loop_neither_divides_nor_tests_its_direction() {
    let present = ["ld.global.nc", "fma.rn.f32", "sqrt.rn.f32", "div.rn.f32", ".maxntid 128"];
    check(&triad(&all_targets()), &present, &["div.s", "div.u", "selp", ".local"]);
}

#[test]
fn options_change_the_arithmetic() {
    check(&triad(&Options { no_fma: true, ..all_targets() }), &["mul.rn.f32", "add.rn.f32"], &["fma."]);
    check(&triad(&Options { fast_math: true, ..all_targets() }), &["sqrt.approx"], &["div.rn"]);
    check(
        &triad(&Options { flush_to_zero: true, max_registers: Some(40), ..all_targets() }),
        &["fma.rn.ftz", ".maxnreg 40"],
        &[],
    );
}

#[test]
fn line_tables_do_not_turn_on_the_assemblers_debug_mode() {
    check(&triad(&Options { line_info: true, debug: true, ..all_targets() }), &[".loc\t1 7 1", "test.c"], &[", debug"]);
}

#[test]
fn a_small_private_array_lives_in_registers() {
    let mut kernel = Builder::new();
    let (data, private) = (kernel.array(Type::F32), kernel.own_array(Home::Local, 96));
    let bounds = || [0, 95, 1].map(Expr::index);
    let fill = kernel.each(bounds(), |i| {
        vec![assign(private.clone().element(i.clone()), math(Math::Sqrt, data.clone().element(i).load()))]
    });
    let drain = kernel.each(bounds(), |i| {
        vec![assign(data.element(i.clone()), private.element(Expr::integer(Type::I32, 95) - i).load())]
    });
    check(&kernel.ptx(vec![fill, drain]), &["sqrt"], &[".local"]);
}

#[test]
fn a_load_after_a_barrier_is_not_answered_from_an_earlier_store() {
    let mut kernel = Builder::new();
    let (data, input, result) = (kernel.array(Type::F32), kernel.array(Type::F32), kernel.array(Type::F32));
    let body = vec![
        assign(data.clone().element(thread()), input.load()),
        collective(Collective::Barrier { team: Team::Block, kind: BarrierKind::Order }),
        assign(result, data.element(thread()).load()),
    ];
    let ptx = kernel.ptx(body);
    let (before, after) = ptx.split_once("bar.sync").unwrap();
    check(before, &["ld.global.nc", "st.global"], &[]);
    check(after, &["ld.global.b32"], &[]);
}

#[test]
fn teams_and_shared_memory_get_their_own_instructions() {
    let mut kernel = Builder::new();
    let (output, tile, result) =
        (kernel.array(Type::F64), kernel.own_array(Home::Shared, 128), kernel.function.add_local("r", Type::F64));
    let threads = |count| Expr::integer(Type::I32, count);
    let value = tile.clone().element(threads(127) - thread()).load().convert(Type::F64);
    let body = vec![
        assign(tile.element(thread()), thread().convert(Type::F32)),
        collective(Collective::Barrier { team: Team::Lanes(threads(8)), kind: BarrierKind::Order }),
        collective(Collective::Exchange { threads: threads(8), value, from: threads(3), result }),
        collective(Collective::Fence),
        assign(output, kernel.function.load(result)),
    ];
    let ptx = kernel.ptx(body);
    check(&ptx, &["st.shared", "ld.shared", "bar.warp.sync", "%laneid", "fence.acq_rel.gpu"], &[".local"]);
    assert_eq!(ptx.matches("shfl.sync.idx").count(), 2);
}

#[test]
fn a_loaded_pointer_is_known_to_be_global() {
    let mut kernel = Builder::new();
    let rows = kernel.array(Type::Pointer);
    let body = vec![assign(rows.element(thread()).load().target(Type::I32, Aliasing::Any), thread())];
    check(&kernel.ptx(body), &["st.global"], &[]);
}

#[test]
fn atomic_updates_are_instructions_where_there_are_some() {
    let ptx = |ty, update: fn(Expr, Expr) -> Expr| {
        let mut kernel = Builder::new();
        let body = vec![kernel.atomic(ty, update)];
        kernel.ptx(body)
    };
    check(&ptx(Type::F64, |old, x| old - x), &["add.f64"], &["cas"]);
    check(&ptx(Type::U32, |old, x| x.with(BinaryOp::Max, old)), &["max.u32"], &["cas"]);
    check(
        &ptx(Type::I32, |old, x| (old.convert(Type::I64) + x.convert(Type::I64)).convert(Type::I32)),
        &["add.u32"],
        &["cas"],
    );
    check(&ptx(Type::Complex(Float::F64), |old, x| old + x), &["add.f64"], &["cas"]);
    check(&ptx(Type::I32, |old, x| x - old), &["cas.b32"], &[]);
    check(&ptx(Type::Complex(Float::F64), |old, x| old * x), &["accc_atomic_locks"], &[]);
}

#[test]
fn a_missing_libdevice_is_an_error_at_the_call() {
    let mut kernel = Builder::new();
    let data = kernel.array(Type::F32);
    let error = kernel.emit(vec![assign(data.clone(), math(Math::Sin, data.load()))], &all_targets()).err().unwrap();
    assert!(error.starts_with("test.c:7:1: error: 'sinf' on an NVIDIA GPU needs libdevice"), "{error}");
}

#[test]
fn too_much_shared_memory_is_an_error() {
    let mut kernel = Builder::new();
    let tile = kernel.own_array(Home::Shared, 20_000);
    let error =
        kernel.emit(vec![assign(tile.element(thread()), Expr::float(Type::F32, 1.0))], &all_targets()).err().unwrap();
    assert!(error.contains("needs 80000 bytes of shared memory"), "{error}");
}

#[test]
fn no_store_takes_only_a_part_of_a_floating_point_result() {
    for (real, part) in [(Type::F32, Type::U8), (Type::F64, Type::U8), (Type::F64, Type::U32)] {
        let mut kernel = Builder::new();
        let (output, x) = (kernel.array(part.clone()), kernel.parameter(real.clone()));
        let word = Type::Integer { bits: real.size() as u8 * 8, signed: false };
        let bits = Expr::new(word, ExprKind::Unary(UnaryOp::Bitcast, (x.clone() * x).into()));
        let ptx = kernel.ptx(vec![assign(output, bits.convert(part))]);
        let store = ptx.lines().find(|line| line.contains("st.global")).unwrap();
        assert!(store.ends_with(", low; }"), "{store}");
    }
}
