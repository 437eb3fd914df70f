"""--features and --deterministic, also through compiled files and the cache."""

import re
import unittest

from harness import EMULATOR, PROJECT, ProgramTest

# Modules that need the feature for one reason each.
USES = {
    "mutable-global": [
        '(import "a" "b" (global (mut i32)))', '(global (export "g") (mut i32) (i32.const 0))'],
    "sign-extension": ["(func unreachable i32.extend8_s drop)"],
    "saturating-float-to-int": ["(func unreachable i64.trunc_sat_f64_u drop)"],
    "multi-value": [
        "(type (func (result i32 i32)))", "(func i32.const 0 (block (param i32) drop))"],
    "bulk-memory": [
        "(memory 1) (func unreachable memory.fill)", '(data "")', "(elem func)",
        "(table 1 funcref) (func unreachable table.copy)", "(elem declare func)",
        "(table 1 funcref) (elem (i32.const 0) funcref (ref.null func))"],
    "reference-types": [
        "(table 0 externref)", "(table 0 funcref) (table 0 funcref)", "(func (local funcref))",
        "(table 0 funcref) (func table.size drop)", "(func ref.null func drop)",
        "(func unreachable select (result i32) drop)", "(global funcref (ref.null func))"],
    "simd": [
        "(type (func (param v128)))", "(func (local v128))", '(import "a" "b" (global v128))',
        "(type (struct (field v128)))", "(func (block (result v128) unreachable) drop)",
        "(func unreachable i8x16.abs drop)", "(memory 1) (func unreachable v128.store)",
        "(func unreachable select (result v128) drop)"],
    "relaxed-simd": [
        "(func unreachable i8x16.relaxed_swizzle drop)",
        "(func unreachable i32x4.relaxed_dot_i8x16_i7x16_add_s drop)"],
    "extended-const": [
        "(global i64 (i64.mul (i64.const 1) (i64.const 2)))",
        '(memory 1) (data (i32.add (i32.const 1) (i32.const 2)) "")'],
    "tail-call": [
        "(func return_call 0)", "(table 0 funcref) (func unreachable return_call_indirect)",
        "(type (func)) (func unreachable return_call_ref 0)"],
    "multi-memory": ["(memory 0) (memory 0)", '(import "a" "b" (memory 0)) (memory 0)'],
    "memory64": ["(memory i64 0)", '(import "a" "b" (table i64 0 funcref))'],
    "function-references": [
        "(type (func (param (ref func))))", "(type (func)) (table 0 (ref null 0))",
        "(type (func)) (func unreachable call_ref 0)", "(func unreachable br_on_null 0 drop)",
        "(type (func)) (func unreachable return_call_ref 0)", "(elem (ref func))",
        "(table 0 funcref (ref.null func))", "(type (func)) (elem funcref (ref.null 0))"],
    "gc": [
        "(type (struct))", "(type (array i8))", "(rec)", "(type (sub (func)))",
        "(type (func (param (ref 0))))", "(func (local anyref))", "(table 0 nullfuncref)",
        "(func unreachable ref.eq drop)", "(func unreachable array.len drop)",
        "(global externref (ref.null noextern))",
        "(global externref (extern.convert_any (ref.i31 (i32.const 0))))",
        "(global i32 (i32.const 0)) (global i32 (global.get 0))"],
    "exceptions": [
        "(tag)", '(import "a" "b" (tag))', "(func (local exnref))", "(func try_table end)",
        "(func unreachable throw_ref)"],
    "legacy-exceptions": ["(func try catch_all end)", "(func try delegate 0)"],
    "threads": [
        "(memory 1 1 shared)", "(func atomic.fence)",
        "(memory 1) (func unreachable i32.atomic.load drop)"],
    "wide-arithmetic": ["(func unreachable i64.mul_wide_u drop drop)"],
    "custom-page-sizes": ["(memory 0 (pagesize 1))", "(memory 0 (pagesize 65536))"],
    "stack-switching": [
        "(type (func)) (type (cont 0))", "(func (local contref))", "(func (local nullcontref))",
        "(tag (result i32)) (func)", "(tag) (func suspend 0)"],
}

MEMORY_64 = '(core module $m (memory (export "m") i64 0)) (core instance $i (instantiate $m))'
COMPONENT_USES = {feature: [f"(component {text})" for text in texts] for feature, texts in {
    "component-model": [""],
    "component-model-async": [
        "(type (func async))", "(type (future))", "(core func (canon waitable-set.new))",
        "(core func (canon subtask.cancel))", "(core func (canon task.return))"],
    "component-model-more-async-builtins": [
        "(core func (canon subtask.cancel async))",
        "(type $s (stream)) (core func (canon stream.read $s))"],
    "component-model-async-stackful": [
        '(core module $m (func (export "f"))) (core instance $i (instantiate $m))'
        '(func async (canon lift (core func $i "f") async))'],
    "component-model-threading": ["(core func (canon thread.index))"],
    "component-model-error-context": [
        "(type (list error-context))", "(core func (canon error-context.drop))"],
    "component-model-fixed-length-lists": ["(type (list u8 2))"],
    "component-model-map": ["(type (map u8 u8))"],
    "component-model-memory64": [
        "(type (resource (rep i64)))", "(core func (canon context.get i64 0))",
        MEMORY_64 + '(core func (canon waitable-set.poll (memory (core memory $i "m"))))'],
    "component-model-implements": ['(import "a" (implements "a:b/c") (instance))'],
}.items()}

FIRST_VERSION = """
    (import "a" "b" (global i32)) (global (mut i32) (global.get 0))
    (table funcref (elem $f $f)) (elem (i32.const 0) $f) (memory (data "a"))
    (func $f (param f32) (result i32)
      (block (result i32) (call_indirect (result i32) (memory.grow (memory.size)))))"""

VECTOR = '(func (export "_start") (drop (i8x16.splat (i32.const 0))))'

# An operation, its operands, and its result in the specification's deterministic profile.
PROFILE = [
    ("i8x16.relaxed_swizzle", ["i32x4 -1 -1 -1 -1", "i32x4 0x7f11100f 0x80 16 0"],
     "i32x4 0xff 0xffffff00 0xffffff00 -1"),
    ("i32x4.relaxed_trunc_f32x4_s", ["f32x4 nan 3e9 -3e9 -1.5"],
     "i32x4 0 0x7fffffff 0x80000000 -1"),
    ("i32x4.relaxed_trunc_f32x4_u", ["f32x4 nan 5e9 -2 3e9"], "i32x4 0 -1 0 3000000000"),
    ("i32x4.relaxed_trunc_f64x2_s_zero", ["f64x2 nan 3e9"], "i32x4 0 0x7fffffff 0 0"),
    ("i32x4.relaxed_trunc_f64x2_u_zero", ["f64x2 -2 5e9"], "i32x4 0 -1 0 0"),
    ("f32x4.relaxed_madd", ["f32x4 0x1.001p0 3e38 inf 2", "f32x4 0x1.001p0 2 0 3",
                            "f32x4 -0x1.002p0 -3e38 0 4"], "f32x4 0 inf nan 10"),
    ("f32x4.relaxed_nmadd", ["f32x4 0x1.001p0 3e38 0 2", "f32x4 0x1.001p0 2 0 3",
                             "f32x4 0x1.002p0 3e38 -0 4"], "f32x4 0 -inf -0 -2"),
    ("f64x2.relaxed_madd", ["f64x2 1e308 -nan:0x1", "f64x2 2 1", "f64x2 -1e308 1"],
     "f64x2 inf nan"),
    ("f64x2.relaxed_nmadd", ["f64x2 1e308 2", "f64x2 2 3", "f64x2 1e308 4"], "f64x2 -inf -2"),
    *((f"{shape}.relaxed_laneselect", ["i64x2 -1 -1", "i64x2 0 0", "i64x2 0x8012 -0x1234"],
       "i64x2 0x8012 -0x1234") for shape in ["i8x16", "i16x8", "i32x4", "i64x2"]),
    ("f32x4.relaxed_min", ["f32x4 -nan 1 -0 0", "f32x4 1 nan:0x1 0 -0"], "f32x4 nan nan -0 -0"),
    ("f32x4.relaxed_max", ["f32x4 -nan 1 -0 0", "f32x4 1 nan:0x1 0 -0"], "f32x4 nan nan 0 0"),
    ("f64x2.relaxed_min", ["f64x2 -nan -0", "f64x2 1 0"], "f64x2 nan -0"),
    ("f64x2.relaxed_max", ["f64x2 -nan 0", "f64x2 1 -0"], "f64x2 nan 0"),
    ("i16x8.relaxed_q15mulr_s", ["i64x2 0x8000 0", "i64x2 0x8000 0"], "i64x2 0x7fff 0"),
    ("i16x8.relaxed_dot_i8x16_i7x16_s", ["i64x2 0x02018080 3", "i64x2 0xffff8080 5"],
     "i16x8 32767 -3 0 0 15 0 0 0"),
    ("i32x4.relaxed_dot_i8x16_i7x16_add_s", ["i64x2 0x02018080 3", "i64x2 0xffff8080 5",
                                             "i32x4 1 2 3 4"], "i32x4 32765 2 18 4"),
]


class Features(ProgramTest):
    def test_each_use_is_refused_by_name(self):
        names = re.findall(r'^FEATURE\(\w+, +"(.*)"', (PROJECT / "wasm/features.def").read_text(),
                           re.M)
        self.assertEqual([*USES, *COMPONENT_USES], names)
        for feature, modules in {**USES, **COMPONENT_USES}.items():
            with self.subTest(feature):
                files = [self.write(f"{index}.wat", text) for index, text in enumerate(modules)]
                self.output("validate", *files)
                errors = self.refused(["validate", "--features", f"-{feature}", *files], 1)
                for file in files:
                    self.assertRegex(errors, rf"{file}:1:\d+: .* needs the feature {feature},")

    def test_no_other_feature_is_asked_for(self):
        self.output("validate", "--features", "-all", self.write("a.wat", FIRST_VERSION))
        for feature, modules in USES.items():
            others = {"simd": ",gc", "tail-call": ",function-references",
                      "stack-switching": ",exceptions"}.get(feature, "")
            files = [self.write(f"{index}.wat", text) for index, text in enumerate(modules)
                     if "return_call_ref" not in text or feature == "tail-call"]
            self.output("validate", "--features", f"mvp,{feature}{others}", *files)

    def test_a_component_needs_no_other_feature(self):
        for feature, texts in COMPONENT_USES.items():
            files = [self.write(f"{index}.wat", text) for index, text in enumerate(texts)]
            others = ",memory64,component-model-async" if feature.endswith("64") else ""
            self.output("validate", "--features", f"mvp,{feature}{others}", *files)
            self.refused(["-W", f"{feature}=n", files[0]], 1, f"needs the feature {feature},")

    def test_lists_apply_in_order_and_follow_dependencies(self):
        self.write("a.wat", USES["relaxed-simd"][0])
        self.refused(["validate", "--features=-simd", "a.wat"], 1,
                     "relaxed-simd, which is turned off along with simd")
        self.refused(["validate", "--features", "-simd,simd", "a.wat"], 1, "relaxed-simd")
        self.refused(["validate", "--features", "wasm2", "a.wat"], 1, "relaxed-simd")
        self.refused(["validate", "--features", "-simd", "--features", "-gc", "a.wat"], 1, "simd")
        self.output("validate", "--features", "-simd", "--features", "relaxed-simd", "a.wat")
        self.output("validate", "--features", "wasm3", "a.wat")
        for wrong in ["simd,", "", "-", "-wasm2", "smid"]:
            self.refused(["validate", "--features", wrong, "a.wat"], 2, "unknown feature",
                         "memory64")

    def test_every_command_refuses(self):
        self.write("a.wat", VECTOR)
        for words in ["run", "run --lazy", "compile -o out", "explain"]:
            self.refused([*words.split(), "--features", "-simd", "a.wat"], 1, "feature simd")
        self.write("a.wast",
                   f'(assert_invalid (module {VECTOR}) "i8x16.splat needs the feature simd")')
        self.wasmunch("wast", "--features", "-simd", "a.wast")
        self.wasmunch("wast", "a.wast", status=1)

    def test_compiled_code_is_refused_too(self):
        self.output("compile", self.write("a.wat", VECTOR), "-o", "a.elf")
        self.output("--cache", "cache", "a.wat")
        for words in ["--allow-precompiled a.elf", "--cache cache a.wat"]:
            self.refused(["--features", "-simd", *words.split()], 1, "feature simd")
            self.output("--features", "-gc", *words.split())


class Deterministic(ProgramTest):
    def test_relaxed_simd_follows_the_profile(self):
        script = ""
        for name, operands, result in PROFILE:
            constants = " ".join(f"(v128.const {operand})" for operand in operands)
            script += f"""(module
                (func (export "given") (param {"v128 " * len(operands)}) (result v128)
                  {" ".join(f"local.get {index}" for index in range(len(operands)))} {name})
                (func (export "constant") (result v128) {constants} {name}))
                (assert_return (invoke "given" {constants}) (v128.const {result}))
                (assert_return (invoke "constant") (v128.const {result}))"""
        self.write("a.wast", script)
        self.wasmunch("wast", "--verify", "--deterministic", "a.wast")
        self.wasmunch("wast", "--verify", "--canonical-nans", "--munch", "off", "a.wast")

    def test_compiled_code_cannot_undo_it(self):
        self.write("a.wat", """(func (export "f") (param f64) (result f64)
            (f64x2.extract_lane 0 (f64x2.relaxed_madd (f64x2.splat (local.get 0))
              (v128.const f64x2 2 2) (f64x2.splat (f64.neg (local.get 0))))))""")

        def result(words):
            return self.output("--allow-precompiled", "--invoke", "f", *words.split(), "1e308")

        self.output("compile", "a.wat", "-o", "plain.elf")
        self.output("compile", "--deterministic", "a.wat", "-o", "fixed.elf")
        for words in ["plain.elf", "--cache cache a.wat"]:
            self.assertEqual(result(words), "1e+308\n")
            self.assertEqual(result(f"--deterministic {words}"), "inf\n")
        self.assertEqual(result("fixed.elf"), "inf\n")
        self.assertEqual(result("--metered fixed.elf"), "inf\n")
        self.output("compile", "--deterministic", "--executable", "--invoke=f", "a.wat", "-o", "a")
        self.assertEqual(self.execute([*EMULATOR, "./a", "1e308"]).stdout, "inf\n")


if __name__ == "__main__":
    unittest.main()
