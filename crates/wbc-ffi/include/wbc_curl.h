// A wbc_transport on libcurl. Link with -lcurl, and call curl_global_init before you start threads.
#ifndef WBC_CURL_H
#define WBC_CURL_H

#include <stdio.h>

#include <curl/curl.h>
#include <wbc.h>

#ifndef WBC_CLIENT
#error "wbc_curl.h needs a library with the feature `client`. If yours has it, compile with -DWBC_CLIENT"
#endif

typedef struct wbc_curl_request {
  CURL *curl;
  wbc_exchange *exchange;
} wbc_curl_request;

static inline size_t wbc_curl_read(char *bytes, size_t size, size_t count, void *context) {
  wbc_buffer output = {bytes, size * count, 0};
  return wbc_exchange_read(((wbc_curl_request *)context)->exchange, &output) ? output.len : CURL_READFUNC_ABORT;
}

static inline size_t wbc_curl_write(char *bytes, size_t size, size_t count, void *context) {
  const wbc_curl_request *request = (wbc_curl_request *)context;
  wbc_bytes piece = {bytes, size * count};
  long status = 0;
  curl_easy_getinfo(request->curl, CURLINFO_RESPONSE_CODE, &status);
  return wbc_exchange_answer(request->exchange, (uint16_t)status, piece) ? piece.len : 0;
}

// Each request has a connection of its own. On one that it reuses, libcurl may send a request again.
static inline int wbc_curl_post(void *gateway, const char *path, uint64_t len, wbc_exchange *exchange) {
  char url[2048];
  if (snprintf(url, sizeof url, "%s/%s", (const char *)gateway, path) >= (int)sizeof url) return CURLE_URL_MALFORMAT;
  wbc_curl_request request = {curl_easy_init(), exchange};
  if (!request.curl) return CURLE_FAILED_INIT;
  curl_easy_setopt(request.curl, CURLOPT_URL, url);
  curl_easy_setopt(request.curl, CURLOPT_POST, 1L);
  curl_easy_setopt(request.curl, CURLOPT_POSTFIELDSIZE_LARGE, len == WBC_UNKNOWN_LEN ? (curl_off_t)-1 : (curl_off_t)len);
  curl_easy_setopt(request.curl, CURLOPT_READFUNCTION, wbc_curl_read);
  curl_easy_setopt(request.curl, CURLOPT_READDATA, &request);
  curl_easy_setopt(request.curl, CURLOPT_WRITEFUNCTION, wbc_curl_write);
  curl_easy_setopt(request.curl, CURLOPT_WRITEDATA, &request);
  curl_easy_setopt(request.curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(request.curl, CURLOPT_CONNECTTIMEOUT, 30L);
  // Gives up after two minutes of silence.
  curl_easy_setopt(request.curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(request.curl, CURLOPT_LOW_SPEED_TIME, 120L);
  CURLcode code = curl_easy_perform(request.curl);
  // An answer with no body has not been reported yet.
  if (code == CURLE_OK) wbc_curl_write(url, 0, 0, &request);
  curl_easy_cleanup(request.curl);
  return (int)code;
}

// The transport to the gateway at this address, which has no slash at its end and must outlast the device.
// A failure is reported with libcurl's code.
static inline wbc_transport wbc_curl(const char *gateway) {
  wbc_transport transport = {(void *)gateway, wbc_curl_post};
  return transport;
}

#endif
