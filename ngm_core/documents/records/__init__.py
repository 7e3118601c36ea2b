"""Files that hold many documents: JSON, CSV, spreadsheets and Parquet."""
