//! The cases that are faulty outside shaderlift.

/// Each row has texts that a case's name must all contain, and the evidence.
const SET_ASIDE: &[(&[&str], &str)] = &[
    (&["local-size-test-should-skip"], "it checks that piglit's own runner skips a group size that no device has"),
    (&["float-copysign"], "it wants a NaN of copysign(-4, NaN), which C99 (7.12.11.1) makes 4"),
    (&["float-fmod"], "it wants a NaN of fmod(3, inf), which C99 (F.9.7.1) makes 3"),
    (&["float-lgamma"], "it wants a NaN of lgamma(0), which C99 (F.9.5.3) makes infinite"),
    (&["float-tgamma"], "it wants a NaN of tgamma(0), which C99 (F.9.5.4) makes infinite"),
    (&["float-pow-"], "it wants infinity of pow(2147483647, -inf), which C99 (F.9.4.4) makes 0"),
    (&["fdiv-modifiers", "fdiv 4.0, y"], "it wants a NaN of 4 / 0, which IEEE 754 makes infinite"),
    (&["remquo_local float8"], RACE),
    (&["remquo_local float16"], RACE),
    (
        &["call-clobbers", "callee saved sgpr"],
        "clang no longer saves s40: the callee writes 0xdead to it, and the kernel stores it",
    ),
    (
        &["call-clobbers", "Conditional call"],
        "clang's callee spills into lane 0 of v32, where the kernel keeps its result",
    ),
];

const RACE: &str = "all lanes write one `local` variable, and at this width the compiled code reads it back";

/// Why a case does not count, if it does not.
pub fn evidence(case: &str) -> Option<&'static str> {
    SET_ASIDE.iter().find(|row| row.0.iter().all(|part| case.contains(part))).map(|row| row.1)
}
