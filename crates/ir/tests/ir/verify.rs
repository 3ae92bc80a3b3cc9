use shaderlift_ir::{Builder, FunctionId, Module, Type, Value, verify};

const HEADER: &str = "wave_size 64 \n memory $guest = guest \n memory $fixed = buffer binding 2, read_only";

/// Checks that the line marked `; here` is refused for this cause. Lines are parted by `/`.
fn refused(functions: &str, cause: &str) {
    let text = format!("{HEADER}\n{}", functions.replace('/', "\n"));
    let error = text.parse::<Module>().expect_err(functions);
    assert!(error.cause.contains(cause), "{functions}: {error}");
    assert!(text.lines().nth(error.line - 1).unwrap().contains("; here"), "{functions}: {error}");
}

fn refused_in_main(body: &str, cause: &str) {
    refused(&format!("function @main {{ / %c = launched / %p = place 0:i64, %c, $guest / {body} / return / }}"), cause);
}

#[test]
fn types_follow_the_table() {
    for (line, cause) in [
        ("%a = iadd 1, 1:i64", "iadd does not take [i32, i64] to i32"),
        ("%a = iadd true, true", "does not take"),
        ("%a = umul_high 1:i64, 1:i64", "does not take"),
        ("%a = shl 1:i64, 1:i64", "does not take"),
        ("%a = fadd 1, 1", "does not take"),
        ("%a: i32 = zext 1", "does not take"),
        ("%a: i64 = trunc 1", "does not take"),
        ("%a: f64 = bitcast 1", "does not take"),
        ("%a = select 1, 2, 3", "does not take"),
        ("%a = select %c, %p, %p", "does not take"),
        ("%a = vector 1, 1:i8", "does not take"),
        ("%a: i32 = ballot %c", "does not take"),
        ("%a = place 0, true, $guest", "does not take"),
        ("%a = element 0:i64, $guest", "cannot point into this memory"),
        ("%a: bool = load %p", "memory cannot hold a bool"),
        ("%a: i64 = load.byte %p", "only an i32 has a narrow form"),
        ("%a: i32x8 = load %p", "at most four words"),
        ("%a = atomic.fadd %p, 1", "there is no atomic fadd of i32"),
        ("%a = atomic.compare_swap %p, 1", "the comparand is void, not i32"),
        ("%a = base $fixed", "no guest address"),
        ("%q = element 0, $fixed / store %q, 1", "read-only"),
        ("%v = vector 1, 2 / %a = extract %v, 2", "out of range"),
    ] {
        refused_in_main(&format!("{line} ; here"), cause);
    }
}

#[test]
fn constructs_scope_values_and_end_their_arms() {
    for (body, cause) in [
        ("^a: if %c { / %x = not 1 / break ^a / } else { / break ^a / } / %y = not %x ; here", "not visible"),
        ("^a: if %c { / %x = not 1 / break ^a / } else { / %y = not %x ; here / break ^a / }", "not visible"),
        ("^a: if 1 { ; here / break ^a / } else { / break ^a / }", "the condition is i32, not bool"),
        ("^a: if %c { / } else { ; here / break ^a / }", "an arm must end"),
        ("return / barrier ; here", "already ended"),
        ("^a: loop { / continue ^a / } / barrier ; here", "already ended"),
        ("^a: block { / continue ^a ; here / }", "not a loop"),
        ("^a: loop (%x = 1) { / continue ^a ; here / }", "passes 0 values where 1 are received"),
        ("^a: loop (%x = 1) { / continue ^a (true) ; here / }", "is bool, not i32"),
        ("^a: if %c { / break ^a (1) / } else { / break ^a (1:i8) ; here / } -> (%x)", "is i8, not i32"),
        ("^a: loop (%x = %p) { ; here / break ^a / }", "a ptr cannot cross"),
        ("^a: loop { / %q = element 0, $fixed / break ^a (%q) ; here / } -> (%x)", "a ptr cannot cross"),
        ("return 1 ; here", "is i32, not void"),
    ] {
        refused_in_main(body, cause);
    }
}

#[test]
fn calls_match_their_functions() {
    let with_main = |call, function| format!("function @main {{ / {call} / return / }} / function @f {function} / }}");
    refused(&with_main("call @f ; here", "(%a: i32) { / return"), "passes 0 arguments where 1 are taken");
    refused(&with_main("call @f, true ; here", "(%a: i32) { / return"), "is bool, not i32");
    refused(&with_main("call @f", "{ / call @f ; here / return"), "recursive");
    refused(&with_main("call @f", "{ / %a = any true ; here / return"), "only the entry point");
}

#[test]
fn an_error_shows_the_instruction() {
    let mut b = Builder::default();
    b.start();
    assert_eq!(verify(&b).unwrap_err().cause, "the entry point has no body");
    b.begin_function(FunctionId::ENTRY, Type::VOID);
    b.trap(Value::ZERO, 4);
    assert_eq!(verify(&b).unwrap_err().to_string(), "trap does not take [i32] to void, in `trap 0, 4`");
}

#[test]
fn image_operations_have_the_operands_that_their_images_call_for() {
    const START: &str = "memory $image = image binding 3, sampled 2d signed / memory $sampler = sampler binding 4
        function @main { / %image = element 0, $image / %sampler = element 0, $sampler / %at = vector 0.5:f32, 0.5:f32
        %placed = with %image, %at, coordinates / %p = with %placed, %sampler, sampler";
    for (line, cause) in [
        ("%a: i32x4 = image_read %placed, sample", "the operand sampler is missing"),
        ("%a: i32x4 = image_read %p, fetch", "it takes no operand sampler"),
        ("%a: f32x4 = image_read %p, sample", "the result is f32x4, not i32x4"),
        ("%q = with %p, 1, level / %a: i32x4 = image_read %q, sample", "level is i32, not f32"),
        ("%q = with %p, %at, dx / %a: i32x4 = image_read %q, sample", "dx and dy go together"),
        ("%q = with %p, %at, coordinates / %a: i32x4 = image_read %q, sample", "each operand once"),
        ("%q = with %p, 0.5:f32, reference / %a: f32 = image_read %q, sample", "can be compared"),
        ("%q = with %placed, %image, sampler / %a: i32x4 = image_read %q, sample", "the sampler is not"),
        ("%a = image_atomic.add %placed, 1", "a sampled 2d image cannot be used so"),
        ("%a: i32 = load %image", "only image operations"),
    ] {
        refused(&format!("{START} / {line} ; here / return / }}"), cause);
    }
}
