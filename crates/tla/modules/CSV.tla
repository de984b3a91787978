---- MODULE CSV ----
CSVRead(columns, delimiter, path) == Native
CSVRecords(path) == Native
CSVWrite(template, values, path) == Native
CSVWriteRecord(record, delimiter, withHeader, path) == Native
====
