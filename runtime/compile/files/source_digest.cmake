# Writes OUTPUT, a header that defines SOURCE_DIGEST: a hash of the files that LIST names.
# A compiled file records it, and its code is used only by a library with the same digest.
file(STRINGS ${LIST} sources ENCODING UTF-8)
set(hashes "")
foreach(source ${sources})
    file(SHA256 ${source} hash)
    string(APPEND hashes ${hash})
endforeach()
string(SHA256 digest "${hashes}")
file(WRITE ${OUTPUT} "#define SOURCE_DIGEST \"${digest}\"\n")
