"""`csv`, `tsv`, `xlsx` and `parquet`: tables with a document or a token in each row."""
