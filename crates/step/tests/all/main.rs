mod reading;
mod relations;
