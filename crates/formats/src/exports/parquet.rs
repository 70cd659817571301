//! Parquet files, a row group at a time.

use std::io::{self, Write};

use parquet::basic::{Compression, ConvertedType, Repetition, Type as Physical};
use parquet::data_type::{BoolType, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use super::{Cell, Column, ColumnType, Row};

const ROWS_IN_GROUP: usize = 65_536;
/// What Hive, Spark and DuckDB read as null in a folder's name.
const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// What follows `key=` in the name of a partition's folder.
pub fn partition_value(value: Option<&str>) -> String {
    let escaped = |letter: char| match letter.is_ascii() && !letter.is_ascii_alphanumeric() && !"-_.".contains(letter) {
        true => format!("%{:02X}", letter as u8),
        false => letter.to_string(),
    };
    value.filter(|it| !it.is_empty()).map_or(NULL_PARTITION.into(), |text| text.chars().map(escaped).collect())
}

/// Returns the number of rows. `metadata` goes in the file's footer.
pub fn write_parquet<'a>(
    columns: &[Column],
    mut rows: impl Iterator<Item = Row<'a>>,
    metadata: (&str, String),
    out: impl Write + Send,
) -> io::Result<usize> {
    let write = || {
        let fields = columns.iter().map(|&column| field(column).map(Into::into)).collect::<Result<_, _>>()?;
        let schema = Type::group_type_builder("row").with_fields(fields).build()?;
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_key_value_metadata(Some(vec![KeyValue::new(metadata.0.into(), metadata.1)]));
        let mut file = SerializedFileWriter::new(out, schema.into(), properties.build().into())?;
        let mut count = 0;
        loop {
            let batch = Vec::from_iter(rows.by_ref().take(ROWS_IN_GROUP));
            if batch.is_empty() {
                return file.close().map(|_| count);
            }
            let mut group = file.next_row_group()?;
            for (at, &(_, kind)) in columns.iter().enumerate() {
                let Some(mut column) = group.next_column()? else { break };
                write_column(&mut column, kind, batch.iter().map(|row| &row[at]))?;
                column.close()?;
            }
            group.close()?;
            count += batch.len();
        }
    };
    write().map_err(|error| match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |cause| *cause),
        other => io::Error::other(other),
    })
}

fn field((name, kind): Column) -> Result<Type, ParquetError> {
    let (physical, converted) = match kind {
        ColumnType::Text => (Physical::BYTE_ARRAY, ConvertedType::UTF8),
        ColumnType::Integer => (Physical::INT64, ConvertedType::NONE),
        ColumnType::Number => (Physical::DOUBLE, ConvertedType::NONE),
        ColumnType::Boolean => (Physical::BOOLEAN, ConvertedType::NONE),
    };
    Type::primitive_type_builder(name, physical)
        .with_converted_type(converted)
        .with_repetition(Repetition::OPTIONAL)
        .build()
}

fn write_column<'a>(
    column: &mut SerializedColumnWriter,
    kind: ColumnType,
    cells: impl Iterator<Item = &'a Cell<'a>>,
) -> Result<(), ParquetError> {
    macro_rules! values {
        ($type:ty, $variant:ident($value:ident) => $stored:expr) => {
            write_values::<$type>(
                column,
                cells.map(|cell| if let Cell::$variant($value) = cell { Some($stored) } else { None }),
            )
        };
    }
    match kind {
        ColumnType::Text => values!(ByteArrayType, Text(text) => text.as_ref().into()),
        ColumnType::Integer => values!(Int64Type, Integer(number) => *number),
        ColumnType::Number => values!(DoubleType, Number(number) => *number),
        ColumnType::Boolean => values!(BoolType, Boolean(truth) => *truth),
    }
}

fn write_values<T: DataType>(
    column: &mut SerializedColumnWriter,
    values: impl Iterator<Item = Option<T::T>>,
) -> Result<(), ParquetError> {
    let mut levels = Vec::new();
    let known = Vec::from_iter(values.inspect(|value| levels.push(value.is_some().into())).flatten());
    column.typed::<T>().write_batch(&known, Some(&levels), None).map(drop)
}
