//! Explains SystemC's `sc_api_version` symbol, with which it refuses a model that was compiled for
//! another release or another C++ standard.

use std::path::Path;

/// Each standard, by its value of `__cplusplus`. A draft has a value below that of its standard.
const STANDARDS: [(u32, &str); 7] = [
    (199711, "98"),
    (201103, "11"),
    (201402, "14"),
    (201703, "17"),
    (202002, "20"),
    (202302, "23"),
    (202400, "26"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Api {
    pub version: [u32; 3],
    cplusplus: u32,
}

impl Api {
    /// The name reads the same whether or not it is mangled.
    pub fn all_in(text: &str) -> impl Iterator<Item = Api> {
        text.split("sc_api_version_").skip(1).filter_map(|rest| {
            let mut parts = rest.split_once('L')?.0.split('_');
            let mut number = |prefix| parts.next()?.strip_prefix(prefix)?.parse().ok();
            let version = [number("")?, number("")?, number("")?];
            Some(Api { version, cplusplus: number("cxx")? })
        })
    }

    fn standard(self) -> (u32, &'static str) {
        let newest = STANDARDS[STANDARDS.len() - 1];
        STANDARDS.into_iter().find(|standard| standard.0 >= self.cplusplus).unwrap_or(newest)
    }
}

/// What to tell the user, if `text` has a symbol that the kernel in `library` does not define.
pub(super) fn explain(text: &str, kernel: Api, library: &Path) -> Option<String> {
    let model = Api::all_in(text).find(|&api| api != kernel)?;
    let library = library.display();
    if model.version != kernel.version {
        let [ours, theirs] =
            [model, kernel].map(|api| api.version.map(|n| n.to_string()).join("."));
        return Some(format!(
            "the model was compiled with the headers of SystemC {ours}, but {library} is SystemC \
             {theirs}: give -I and -L the folders of one installation"
        ));
    }
    let ((_, ours), (usual, theirs)) = (model.standard(), kernel.standard());
    let define = format!("-DSC_CPLUSPLUS={}L", kernel.cplusplus);
    let remedy = if kernel.cplusplus != usual {
        format!("-std=c++{theirs} {define}")
    } else if model.cplusplus > kernel.cplusplus {
        format!("-std=c++{theirs}, or keep C++{ours} and add {define}")
    } else {
        format!("-std=c++{theirs}")
    };
    Some(format!(
        "the model was compiled as C++{ours}, but the SystemC kernel {library} was built as \
         C++{theirs}: compile the model with {remedy}"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(model: &str, kernel: &str, ending: Option<&str>) {
        let kernel = Api::all_in(&format!("31sc_api_version_{kernel}LC1E")).next().unwrap();
        let error = format!("undefined: sc_core::sc_api_version_{model}L<&x>::sc_api_version_");
        let message = explain(&error, kernel, Path::new("k.so"));
        assert_eq!(message.as_deref().map(|text| text.rsplit(": ").next().unwrap()), ending);
    }

    #[test]
    fn names_the_flag_that_mends_it() {
        let with = |flags| format!("compile the model with {flags}");
        check("2_3_4_cxx201703", "2_3_4_cxx201703", None);
        check("2_3_4_cxx201703", "2_3_4_cxx202002", Some(&with("-std=c++20")));
        let either = with("-std=c++11, or keep C++17 and add -DSC_CPLUSPLUS=201103L");
        check("2_3_4_cxx201703", "2_3_4_cxx201103", Some(&either));
        let draft = with("-std=c++20 -DSC_CPLUSPLUS=201709L");
        check("2_3_4_cxx202002", "2_3_4_cxx201709", Some(&draft));
        let folders = "give -I and -L the folders of one installation";
        check("3_0_1_cxx202002", "2_3_4_cxx201703", Some(folders));
    }
}
