#if defined(__STRICT_ANSI__) && !defined(__STDC_VERSION__) && !defined(__cplusplus)
#error "wbc.h needs C99 or later: compile this file with -std=c99"
#endif

// wbc: white-box encryption. Made by cbindgen from crates/wbc-ffi/src, so do not edit it.
//
// - A call that can fail returns a wbc_status, and describes the failure in `error` unless that is null.
//   Any other null pointer is an error, unless its comment allows it.
// - A new handle comes back in `made`, which is null after a failure. Each _free call takes the
//   handle's address and sets it to null, so that a later use is an error. Freeing null does nothing.
// - A pointer that is not null must be valid, and a handle must not be freed during a call on it.
//   Arguments are copied and need last only for the call, but a callback's `context` must outlast
//   every handle that can reach it.
// - Threads can share a handle that calls take as const. Calls on any other wait their turn, and one
//   from that handle's own callback gives WBC_ERROR_STATE.
// - A callback returns 0, or any other value for a failure. It must not throw or longjmp.
// - No panic crosses into the caller. A bug in the library gives WBC_ERROR_INTERNAL, or calls abort()
//   in a build that cannot unwind. Running out of memory for tables, copies or buffers gives
//   WBC_ERROR_SYSTEM. Only the failure to allocate a handle, of under 2 KiB, aborts.
// - The calls under WBC_CLIENT and WBC_SERVER are only in a library with the feature `client` or `server`.
//   The header that install.sh installs defines those names. With any other build, define them yourself.
// - Later releases add functions, flags and statuses. They change none, and neither a structure's size
//   nor the place of a field.

#ifndef WBC_H
#define WBC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Uses the table file where it is. It must stay there, unchanged, until the endpoint and all that
// was made from it have been freed.
#define WBC_LOAD_BORROW 1

// Makes no faster copy of a table of up to 16 MiB.
#define WBC_LOAD_IN_PLACE 2

// Does not read the whole file. A damaged table then goes unnoticed, and seals data that nobody
// can open.
#define WBC_LOAD_SKIP_CHECKSUM 4

// Bytes in the name of a record.
#define WBC_SLOT_LEN 17

// Bytes in a record.
#define WBC_RECORD_LEN 16

#if defined(WBC_CLIENT)
// Bytes in a call's id.
#define WBC_CALL_ID_LEN 16
#endif

#if defined(WBC_CLIENT)
// The length of a request whose body is still being read.
#define WBC_UNKNOWN_LEN 18446744073709551615ull
#endif

#if defined(WBC_CLIENT)
// Bytes in a public key: an uncompressed point on P-256.
#define WBC_PUBLIC_KEY_LEN 65
#endif

// How a call ended. Take a value that you do not know for a failure.
typedef enum wbc_status {
  // All was done.
  WBC_OK = 0,
  // A stream gave output and has not done all yet. Use the output, and repeat the call.
  WBC_MORE = 1,
  // The data is damaged, forged or not ours.
  WBC_ERROR_REFUSED = 2,
  // The data names another key, device or suite.
  WBC_ERROR_WRONG_KEY = 3,
  // The compact message is authentic, but was accepted before or has come too late.
  WBC_ERROR_REPLAYED = 4,
  // The messenger's record is missing, damaged or used up. If it was ever provisioned, the device
  // needs a new ID.
  WBC_ERROR_RECORD = 5,
  // The range ends after the plaintext.
  WBC_ERROR_PAST_END = 6,
  // The output does not fit. Its `len` is the capacity that is needed, and nothing has changed.
  WBC_ERROR_SHORT_BUFFER = 7,
  // An argument is null or not allowed, or this build lacks the call.
  WBC_ERROR_USAGE = 8,
  // The handle cannot do that now.
  WBC_ERROR_STATE = 9,
  // A callback or the system failed.
  WBC_ERROR_SYSTEM = 10,
  // The library has a bug.
  WBC_ERROR_INTERNAL = 11,
  // The device is new, its folder was lost, or the server has revoked or locked it. Enrol it.
  WBC_ERROR_NEEDS_ADMISSION = 12,
  // Never returned. It leaves room in the type for the statuses of later releases.
  WBC_STATUS_LIMIT = 2147483647,
} wbc_status;

// The end that sealed a stream.
typedef enum wbc_sealer {
  // An earlier release sealed it, and left no mark.
  WBC_SEALED_BY_UNKNOWN = 0,
  // The device, with its tables.
  WBC_SEALED_BY_DEVICE = 1,
  // The server, with the key.
  WBC_SEALED_BY_SERVER = 2,
} wbc_sealer;

#if defined(WBC_CLIENT)
// One device, as its gateway knows it. It keeps its tables, renews its lease and follows a rotation.
// Threads can share it, and their calls run side by side. WBC_ERROR_NEEDS_ADMISSION from any call
// asks for wbc_device_enrol.
typedef struct wbc_device wbc_device;
#endif

// One end of the channel between the server and a device: its tables, or its key on the server.
// Any number of threads can use it at once.
typedef struct wbc_endpoint wbc_endpoint;

#if defined(WBC_CLIENT)
// A request that is under way. It lasts until `post` returns, and takes one call at a time.
typedef struct wbc_exchange wbc_exchange;
#endif

#if defined(WBC_SERVER)
// A server's secret and its default suite, or a ring of up to 8. The first secret compiles, seals
// and packs. It never changes, and a secret is wiped once every key and packer that has it is freed.
typedef struct wbc_key wbc_key;
#endif

// One end's compact messages, of up to 1,024 bytes. Each is accepted once at most, and may come up
// to 63 places out of order. Each device needs its own ID. A messenger that holds a reserve gives
// WBC_ERROR_STATE in the child of a fork.
typedef struct wbc_messenger wbc_messenger;

// Turns any number of bytes into others, in bounded memory. What an opening one gives is authentic,
// but is whole only once wbc_stream_finish has returned WBC_OK.
typedef struct wbc_stream wbc_stream;

// Input.
typedef struct wbc_bytes {
  // May be null if `len` is 0.
  const void *data;
  size_t len;
} wbc_bytes;

// Why a call failed.
typedef struct wbc_error {
  // UTF-8 that ends in a zero, and is empty if nothing failed. The wording may change.
  char message[464];
  // What to do about it: "refused", "wrong-key", "repeated", "records-lost",
  // "needs-admission", "wrong-use" or "try-again". Every language has these kinds.
  char kind[16];
  // The error's name, such as "Replayed", which is the same in every language and every release.
  char code[32];
} wbc_error;

// A file that is not in memory.
typedef struct wbc_storage {
  void *context;
  // Bytes in the file.
  uint64_t len;
  // Reads `count` pieces of `piece_len` bytes, one from each offset, and puts them one after
  // another in `pieces`. A short read is a failure. A big key's probe set comes as one call for
  // 132 pieces, so start all the reads before waiting for any. Each thread that uses the
  // endpoint calls it.
  int (*read)(void *context,
              const uint64_t *offsets,
              size_t count,
              size_t piece_len,
              uint8_t *pieces);
} wbc_storage;

// Whose an endpoint is. None of it is secret.
typedef struct wbc_identity {
  // Such as "space-16".
  char suite[33];
  // In UTF-8.
  char device[256];
  uint8_t key_id[16];
  // Which secret of a key ring it comes from. Zeros, unless the endpoint came from a key.
  uint8_t secret_id[16];
} wbc_identity;

// A cryptographic random number generator. A null pointer to one means the system's.
typedef struct wbc_random {
  void *context;
  int (*fill)(void *context, uint8_t *bytes, size_t len);
} wbc_random;

// Room for output, which must not overlap the call's input.
typedef struct wbc_buffer {
  // May be null if `capacity` is 0, which asks for the length.
  void *data;
  size_t capacity;
  // Set by each call: the bytes written from `data` on. It is 0 after any error but
  // WBC_ERROR_SHORT_BUFFER.
  size_t len;
} wbc_buffer;

// Some bytes of a file.
typedef struct wbc_range {
  uint64_t start;
  uint64_t len;
} wbc_range;

// Keeps one end's records of its counters, two for each device. They are not secret, but one that
// is restored from a backup lets messages be replayed. The two ends cannot share a store.
typedef struct wbc_store {
  void *context;
  // If `slot` has a record, copies it and sets `found`.
  int (*load)(void *context, const uint8_t *slot, uint8_t *record, bool *found);
  // Puts `record` in `slot` if that still holds `old`, which is null for nothing, and otherwise
  // sets `conflict`. `old` and `record` may be equal. This is one atomic step, and returns only when the record is durable. A store
  // with one messenger for each slot need not compare.
  int (*replace)(void *context,
                 const uint8_t *slot,
                 const uint8_t *old,
                 const uint8_t *record,
                 bool *conflict);
} wbc_store;

#if defined(WBC_CLIENT)
// Carries a device's requests. wbc_curl.h has one on libcurl.
typedef struct wbc_transport {
  void *context;
  // Sends a POST to the gateway's address, a slash and `path`. Its body of `len` bytes comes from
  // wbc_exchange_read, and its answer goes to wbc_exchange_answer. It must time out, and must not
  // send the request again by itself. Each thread that uses the device calls it.
  int (*post)(void *context, const char *path, uint64_t len, struct wbc_exchange *exchange);
} wbc_transport;
#endif

#if defined(WBC_CLIENT)
// Holds a device's signing keys in hardware, such as a TPM or the Secure Enclave. There are two
// slots, 0 and 1, so that the present key outlives a new one that is not admitted. The keys must sign
// nothing else.
typedef struct wbc_signer {
  void *context;
  // Makes a new key on P-256, in place of any that `slot` has, and writes its public half.
  int (*make_key)(void *context, int slot, uint8_t *public_key);
  // Signs by ECDSA with SHA-256. It writes 64 raw bytes or DER into `signature`, and sets its `len`,
  // which it leaves at 0 if the key is gone.
  int (*sign)(void *context, int slot, struct wbc_bytes bytes, struct wbc_buffer *signature);
} wbc_signer;
#endif

#if defined(WBC_CLIENT)
// What a device is made with. Set the fields that you do not need to zero.
typedef struct wbc_device_options {
  // What the backend calls this device.
  const char *name;
  // What `wbc anchor` prints, or several of those with white space between them.
  const char *anchors;
  // Where it keeps its tables and its state. Processes can share it. Keep it out of backups,
  // since a device that is restored looks like its own clone.
  const char *folder;
  struct wbc_transport transport;
  // With no callbacks, the key is a file in the folder, and a copy of the folder is a working clone.
  struct wbc_signer signer;
  // If not null, this is called with `progress_context` while a table grows.
  void (*on_progress)(void *context, uint64_t done, uint64_t total);
  void *progress_context;
  // The largest table file that it grows. With 0, that of bigkey-1024m.
  uint64_t max_table_len;
} wbc_device_options;
#endif

#if defined(WBC_CLIENT)
// What the backend answered. It is authentic, and wbc_reply_free frees it.
typedef struct wbc_reply {
  // The backend's HTTP status, or 502 or 504 if the gateway could not get one.
  uint16_t status;
  uint8_t *body;
  size_t len;
  size_t capacity;
} wbc_reply;
#endif

#if defined(WBC_CLIENT)
// A body that is not in memory.
typedef struct wbc_source {
  void *context;
  // Writes the next bytes into `bytes`, and sets its `len`, which is 0 at the end.
  int (*read)(void *context, struct wbc_buffer *bytes);
} wbc_source;
#endif

#if defined(WBC_CLIENT)
// Where a file or a reply goes.
typedef struct wbc_sink {
  void *context;
  // Takes all of the next bytes, on the caller's thread.
  int (*write)(void *context, const uint8_t *bytes, size_t len);
} wbc_sink;
#endif

#if defined(WBC_SERVER)
// A key service or an HSM, which keeps a secret that never enters this process.
typedef struct wbc_key_service {
  void *context;
  // Writes the 16 bytes of one device's cipher key. It must be a pseudorandom function of both
  // names, which keeps them apart: HMAC of each one's length and bytes, say. Each thread that
  // uses the key calls it.
  int (*cipher_key)(void *context, const char *suite, const char *device, uint8_t *key);
} wbc_key_service;
#endif

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.2.0". The text is static.
const char *wbc_version(void);

// Checks a table file and loads it. `flags` is 0, which copies it, or a sum of WBC_LOAD values.
enum wbc_status wbc_tables_load(struct wbc_bytes file,
                                uint32_t flags,
                                struct wbc_endpoint **made,
                                struct wbc_error *error);

// Uses a bigkey suite's table file from its storage, in little memory. It first reads the whole
// file, to check it. Each chunk then costs 264 random reads.
enum wbc_status wbc_tables_from_storage(const struct wbc_storage *file,
                                        struct wbc_endpoint **made,
                                        struct wbc_error *error);

// As wbc_tables_from_storage. With WBC_LOAD_SKIP_CHECKSUM in `flags` it returns at once, which suits
// a file that wbc_tables_verify has checked since its delivery.
enum wbc_status wbc_tables_from_storage_with(const struct wbc_storage *file,
                                             uint32_t flags,
                                             struct wbc_endpoint **made,
                                             struct wbc_error *error);

// Reads all of a table file, of any suite, and compares it with its checksum.
enum wbc_status wbc_tables_verify(const struct wbc_storage *file, struct wbc_error *error);

// Says whose the endpoint is.
enum wbc_status wbc_endpoint_identity(const struct wbc_endpoint *endpoint,
                                      struct wbc_identity *identity,
                                      struct wbc_error *error);

// Its streams and messengers go on working.
void wbc_endpoint_free(struct wbc_endpoint **endpoint);

// Encrypts and authenticates a message. The associated data is authenticated but not stored, so
// the opener must give the same. `chunk_size` is a power of two from 256 to 65536, or 0 for 65536
// (256 for an `aes-128` device).
// The result can be replayed; a messenger's messages cannot.
enum wbc_status wbc_seal(const struct wbc_endpoint *endpoint,
                         struct wbc_bytes message,
                         struct wbc_bytes associated_data,
                         size_t chunk_size,
                         const struct wbc_random *random,
                         struct wbc_buffer *output,
                         struct wbc_error *error);

// Opens a whole message, which is shorter than `sealed`. After an error the output holds none of it.
enum wbc_status wbc_open(const struct wbc_endpoint *endpoint,
                         struct wbc_bytes sealed,
                         struct wbc_bytes associated_data,
                         struct wbc_buffer *output,
                         struct wbc_error *error);

// Says which end sealed a stream, from its first 512 bytes or more, or all of a shorter one. Opening
// the stream proves it. An endpoint opens its own streams too, so ask this before you act on one as
// the other end's.
enum wbc_status wbc_sealed_by(struct wbc_bytes sealed,
                              enum wbc_sealer *sealer,
                              struct wbc_error *error);

// Starts to seal a stream. The arguments and the result are those of wbc_seal.
enum wbc_status wbc_sealer_new(const struct wbc_endpoint *endpoint,
                               struct wbc_bytes associated_data,
                               size_t chunk_size,
                               const struct wbc_random *random,
                               struct wbc_stream **made,
                               struct wbc_error *error);

// Starts to open a stream, from its first byte.
enum wbc_status wbc_opener_new(const struct wbc_endpoint *endpoint,
                               struct wbc_bytes associated_data,
                               struct wbc_stream **made,
                               struct wbc_error *error);

// Starts to open ranges of a sealed stream. An empty range is selected, which proves the length.
enum wbc_status wbc_range_opener_new(const struct wbc_endpoint *endpoint,
                                     struct wbc_bytes associated_data,
                                     uint64_t sealed_len,
                                     struct wbc_stream **made,
                                     struct wbc_error *error);

// Opens a licence, and starts to read the content of that name by ranges. All of it is selected.
// A licence that has an end is refused from then on, by the system's clock, at each later read too.
// A server must never take a licence from a device, which can make one for a content of its own.
enum wbc_status wbc_unpacker_new(const struct wbc_endpoint *endpoint,
                                 struct wbc_bytes licence,
                                 struct wbc_bytes name,
                                 uint64_t content_len,
                                 struct wbc_stream **made,
                                 struct wbc_error *error);

// Takes input, moves `input` past it, and gives output into a buffer of any capacity above 0.
// WBC_OK means that all the input was taken and no output waits. Data that was refused stays refused.
enum wbc_status wbc_stream_update(struct wbc_stream *stream,
                                  struct wbc_bytes *input,
                                  struct wbc_buffer *output,
                                  struct wbc_error *error);

// Ends the input, and gives the last output. Only WBC_OK means that the stream or range is whole.
enum wbc_status wbc_stream_finish(struct wbc_stream *stream,
                                  struct wbc_buffer *output,
                                  struct wbc_error *error);

// Starts a range opener or an unpacker again, even after an error, to give this range of the
// plaintext. Update it with what it wants until that is nothing, and then finish it.
enum wbc_status wbc_stream_select(struct wbc_stream *stream,
                                  struct wbc_range range,
                                  struct wbc_error *error);

// Says which bytes of the sealed file or content to give it next, in pieces of any size. They are
// none once it has all, or has failed.
enum wbc_status wbc_stream_wanted(struct wbc_stream *stream,
                                  struct wbc_range *range,
                                  struct wbc_error *error);

// Gives the length of the whole plaintext, or WBC_ERROR_STATE until a range has proved it. An empty
// range always does.
enum wbc_status wbc_stream_verified_len(struct wbc_stream *stream,
                                        uint64_t *len,
                                        struct wbc_error *error);

// It need not have been finished.
void wbc_stream_free(struct wbc_stream **stream);

// Makes the device's end from tables, and the server's from a key. Both fix the same `tag_len`,
// which is 6 to 14, or 0 for 12.
//
// Pass 0 for both reserves: that writes to the store for each message, loses none, and lets
// messengers share a slot. Another reserve writes once in that many messages. A reset then loses up
// to `open_reserve` messages, and can lose those that were sealed but not yet sent.
enum wbc_status wbc_messenger_new(const struct wbc_endpoint *endpoint,
                                  const struct wbc_store *store,
                                  size_t tag_len,
                                  uint32_t seal_reserve,
                                  uint32_t open_reserve,
                                  struct wbc_messenger **made,
                                  struct wbc_error *error);

// Stores the first records, or gives WBC_ERROR_STATE if either is in use. Call it on each end when
// the device is provisioned, and NEVER at each start or after WBC_ERROR_RECORD: replacing a lost
// record uses counters twice and lets old messages in. Give such a device a new ID.
enum wbc_status wbc_messenger_provision(struct wbc_messenger *messenger, struct wbc_error *error);

// Numbers and seals a payload, which grows by 4 bytes and the tag. After the last of 2^32 - 1
// counters it gives WBC_ERROR_RECORD, and the device needs a new ID.
enum wbc_status wbc_messenger_seal(struct wbc_messenger *messenger,
                                   struct wbc_bytes payload,
                                   struct wbc_bytes associated_data,
                                   struct wbc_buffer *output,
                                   struct wbc_error *error);

// Opens a message from the other end, and gives its payload once the store knows of it.
enum wbc_status wbc_messenger_open(struct wbc_messenger *messenger,
                                   struct wbc_bytes message,
                                   struct wbc_bytes associated_data,
                                   struct wbc_buffer *output,
                                   struct wbc_error *error);

// The store already has all that must last.
void wbc_messenger_free(struct wbc_messenger **messenger);

#if defined(WBC_CLIENT)
// Makes a device. This reads and sends nothing yet.
enum wbc_status wbc_device_new(const struct wbc_device_options *options,
                               struct wbc_device **made,
                               struct wbc_error *error);
#endif

#if defined(WBC_CLIENT)
// Makes a new key, has `admit` get it admitted, and grows the device's tables. A device that the
// server still accepts is left as it is, and `admit` is not called. If `admit` fails, the device keeps
// the key that it had.
//
// `admit` should log the user in afresh, and send your backend the key, which is 130 hex digits.
enum wbc_status wbc_device_enrol(const struct wbc_device *device,
                                 int (*admit)(void *context, const char *public_key),
                                 void *context,
                                 struct wbc_error *error);
#endif

#if defined(WBC_CLIENT)
// Sends `body` to a `route` of the backend, and gives its reply. After an error, the backend may or may
// not have had the call.
//
// With a null `repeat_id` the backend gets the call once at most. Otherwise that is the call's id of 16
// bytes, and the device sends the call again if it finds that its lease has ended.
enum wbc_status wbc_device_call(const struct wbc_device *device,
                                const char *route,
                                struct wbc_bytes body,
                                const uint8_t *repeat_id,
                                struct wbc_reply *reply,
                                struct wbc_error *error);
#endif

#if defined(WBC_CLIENT)
// As wbc_device_call, for a body and a reply of any length, in little memory. What `reply` is given is
// authentic, but it is whole, and `status` is set, only if this returns WBC_OK.
enum wbc_status wbc_device_call_stream(const struct wbc_device *device,
                                       const char *route,
                                       const struct wbc_source *body,
                                       const struct wbc_sink *reply,
                                       uint16_t *status,
                                       struct wbc_error *error);
#endif

#if defined(WBC_CLIENT)
// As wbc_unpacker_new, for a licence that came in a reply. It needs no network. Fetch a new licence if
// this one has ended, or gives WBC_ERROR_WRONG_KEY because a rotation has replaced its tables.
enum wbc_status wbc_device_unpacker_new(const struct wbc_device *device,
                                        struct wbc_bytes licence,
                                        struct wbc_bytes name,
                                        uint64_t content_len,
                                        struct wbc_stream **made,
                                        struct wbc_error *error);
#endif

#if defined(WBC_CLIENT)
// Its folder already has all that must last.
void wbc_device_free(struct wbc_device **device);
#endif

#if defined(WBC_CLIENT)
// Frees a reply's body, and leaves the reply empty. One that is zeros, or was freed, stays so.
void wbc_reply_free(struct wbc_reply *reply);
#endif

#if defined(WBC_CLIENT)
// Gives the next bytes of the request's body, and none at its end. If this returns false, abort the
// request: the device's call then reports why.
bool wbc_exchange_read(struct wbc_exchange *exchange, struct wbc_buffer *output);
#endif

#if defined(WBC_CLIENT)
// Takes the answer's HTTP status, and the next bytes of its body. Call it at least once, even for an
// empty body. If this returns false, abort the request.
bool wbc_exchange_answer(struct wbc_exchange *exchange,
                         uint16_t status,
                         struct wbc_bytes bytes);
#endif

#if defined(WBC_SERVER)
// Draws a new secret from the system. `suite` is a name such as "space-16".
enum wbc_status wbc_key_generate(const char *suite, struct wbc_key **made, struct wbc_error *error);
#endif

#if defined(WBC_SERVER)
// Takes a secret from elsewhere, such as a vault. It must be 32 random bytes, and not a password.
enum wbc_status wbc_key_from_secret(struct wbc_bytes secret,
                                    const char *suite,
                                    struct wbc_key **made,
                                    struct wbc_error *error);
#endif

#if defined(WBC_SERVER)
// Makes a key whose secret stays in a key service. `secret_id` is 16 public bytes that name the
// secret. Such a key cannot be written, and cannot pack or check a content.
enum wbc_status wbc_key_from_service(const struct wbc_key_service *service,
                                     struct wbc_bytes secret_id,
                                     const char *suite,
                                     struct wbc_key **made,
                                     struct wbc_error *error);
#endif

#if defined(WBC_SERVER)
// Reads a key file, with one secret or a ring.
enum wbc_status wbc_key_read(struct wbc_bytes file, struct wbc_key **made, struct wbc_error *error);
#endif

#if defined(WBC_SERVER)
// Writes the key file, which is at most 1,024 bytes of text with no zero after it.
enum wbc_status wbc_key_write(const struct wbc_key *key,
                              struct wbc_buffer *output,
                              struct wbc_error *error);
#endif

#if defined(WBC_SERVER)
// Makes one ring of the secrets of `first` and then of `second`. To rotate, put a new key first. To
// retire a secret, join the others from wbc_key_pick.
enum wbc_status wbc_key_join(const struct wbc_key *first,
                             const struct wbc_key *second,
                             struct wbc_key **made,
                             struct wbc_error *error);
#endif

#if defined(WBC_SERVER)
// Gives each secret's public id, 16 bytes each, in the ring's order. Remember a secret by its id,
// since its position changes.
enum wbc_status wbc_key_secret_ids(const struct wbc_key *key,
                                   struct wbc_buffer *output,
                                   struct wbc_error *error);
#endif

#if defined(WBC_SERVER)
// Makes a key of the one secret that has this id.
enum wbc_status wbc_key_pick(const struct wbc_key *key,
                             struct wbc_bytes secret_id,
                             struct wbc_key **made,
                             struct wbc_error *error);
#endif

#if defined(WBC_SERVER)
// Derives the server's end for a device, from the first secret. A null `suite` is that secret's own.
enum wbc_status wbc_key_device(const struct wbc_key *key,
                               const char *device,
                               const char *suite,
                               struct wbc_endpoint **made,
                               struct wbc_error *error);
#endif

#if defined(WBC_SERVER)
// As wbc_key_device, but from whichever secret the `sealed` stream is under. Its first 512 bytes are
// enough. If no secret fits, opening gives WBC_ERROR_WRONG_KEY. Open and reply with the result,
// which refuses a stream that the server itself sealed.
// Take `suite` from your own records or pass null, and never from the stream.
enum wbc_status wbc_key_device_for(const struct wbc_key *key,
                                   struct wbc_bytes sealed,
                                   const char *device,
                                   const char *suite,
                                   struct wbc_endpoint **made,
                                   struct wbc_error *error);
#endif

#if defined(WBC_SERVER)
// Its endpoints and streams go on working.
void wbc_key_free(struct wbc_key **key);
#endif

#if defined(WBC_SERVER)
// Says whose a stream claims to be, from its first 512 bytes or more, or all of a shorter one.
// Anyone can claim that: use it only to look up or refuse the device.
enum wbc_status wbc_claimed_identity(struct wbc_bytes sealed,
                                     struct wbc_identity *identity,
                                     struct wbc_error *error);
#endif

#if defined(WBC_SERVER)
// Writes the table file for an endpoint that came from a key, on every core and in bounded memory.
enum wbc_status wbc_tables_compile(const struct wbc_endpoint *endpoint,
                                   const struct wbc_sink *file,
                                   struct wbc_error *error);
#endif

#if defined(WBC_SERVER)
// Starts to seal a content once, for all the devices that will get a licence. Its name is stored
// nowhere; put a version in it. The randomness must be good, and an interrupted content must never
// be resumed. One device's owner can publish the content's short key.
enum wbc_status wbc_packer_new(const struct wbc_key *key,
                               struct wbc_bytes name,
                               size_t chunk_size,
                               const struct wbc_random *random,
                               struct wbc_stream **made,
                               struct wbc_error *error);
#endif

#if defined(WBC_SERVER)
// Checks that a secret of `key` packed the content under this name, by reading its header and its
// end, and gives a licence of at most 512 bytes. The endpoint may come from another ring. This
// licence has no end, and cannot be withdrawn.
enum wbc_status wbc_license(const struct wbc_key *key,
                            const struct wbc_storage *content,
                            struct wbc_bytes name,
                            const struct wbc_endpoint *endpoint,
                            const struct wbc_random *random,
                            struct wbc_buffer *output,
                            struct wbc_error *error);
#endif

#if defined(WBC_SERVER)
// As wbc_license, but the device refuses the licence from the time `end` on, which is in seconds
// since 1970. That binds an honest app only, since its owner can set the clock back.
enum wbc_status wbc_license_until(const struct wbc_key *key,
                                  const struct wbc_storage *content,
                                  struct wbc_bytes name,
                                  const struct wbc_endpoint *endpoint,
                                  uint64_t end,
                                  const struct wbc_random *random,
                                  struct wbc_buffer *output,
                                  struct wbc_error *error);
#endif

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* WBC_H */
