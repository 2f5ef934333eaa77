import android.content.Context;
import android.database.Cursor;
import android.database.SQLException;
import android.database.sqlite.SQLiteDatabase;
import android.database.sqlite.SQLiteStatement;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import wbc.RecordStore;

/** Keeps the records of compact messages in Android's SQLite, out of backups. Copy it into your app. */
public final class SqliteRecordStore implements RecordStore, Closeable {
  private final SQLiteDatabase database;

  public SqliteRecordStore(Context context) {
    String path = new File(context.getNoBackupFilesDir(), "records.sqlite").getPath();
    int flags = SQLiteDatabase.CREATE_IF_NECESSARY | SQLiteDatabase.ENABLE_WRITE_AHEAD_LOGGING;
    database = SQLiteDatabase.openDatabase(path, null, flags);
    database.execSQL("CREATE TABLE IF NOT EXISTS records (slot TEXT PRIMARY KEY, record BLOB)");
  }

  @Override
  public byte[] load(String slot) throws IOException {
    String query = "SELECT record FROM records WHERE slot = ?";
    try (Cursor row = database.rawQuery(query, new String[] {slot})) {
      return row.moveToFirst() ? row.getBlob(0) : null;
    } catch (SQLException e) {
      throw new IOException(e);
    }
  }

  @Override
  public boolean replace(String slot, byte[] expected, byte[] updated) throws IOException {
    String change =
        expected == null
            ? "INSERT OR IGNORE INTO records VALUES (?1, ?2)"
            : "UPDATE records SET record = ?2 WHERE slot = ?1 AND record = ?3";
    try (SQLiteStatement statement = database.compileStatement(change)) {
      // Each time, since Android may have opened a new connection with a weaker setting.
      database.execSQL("PRAGMA synchronous = FULL");
      statement.bindString(1, slot);
      statement.bindBlob(2, updated);
      if (expected != null) {
        statement.bindBlob(3, expected);
      }
      return statement.executeUpdateDelete() == 1;
    } catch (SQLException e) {
      throw new IOException(e);
    }
  }

  @Override
  public void close() {
    database.close();
  }
}
