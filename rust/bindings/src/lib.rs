//! The native module: borrow buffers, release the GIL, call the crate once, map errors.

mod call;
mod changes;
mod column;
mod distribution;
mod errors;
mod findings;
mod forecast;
mod guarded;
mod horizon;
mod keyed;
mod keys;
mod model;
mod monitor;
mod nml;
mod once;
mod predictor;
mod results;
mod selector;
mod stepper;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::changes::changes;
    #[pymodule_export]
    use super::column::{ArrowColumn, arrow_column, read_floats};
    #[pymodule_export]
    use super::distribution::{Distribution, form_name, form_names};
    #[pymodule_export]
    use super::findings::Findings;
    #[pymodule_export]
    use super::forecast::Forecast;
    #[pymodule_export]
    use super::horizon::Horizon;
    #[pymodule_export]
    use super::keyed::{ArrowText, Continuation, Groups, Keyed, Summary, load_predictor};
    #[pymodule_export]
    use super::keys::{Keys, keys_as_json};
    #[pymodule_export]
    use super::model::Model;
    #[pymodule_export]
    use super::monitor::Monitor;
    #[pymodule_export]
    use super::nml::Nml;
    #[pymodule_export]
    use super::once::feed;
    #[pymodule_export]
    use super::predictor::Predictor;
    #[pymodule_export]
    use super::selector::Selector;
    #[pymodule_export]
    use super::stepper::Stepper;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
