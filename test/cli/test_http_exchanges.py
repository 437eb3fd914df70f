"""Requests from a host's own server, by the C functions, to handlers of both versions."""

import shlex
import unittest

from harness import ProgramTest
from http_guests import HOST, exchange_host, lines_of

GREETING = ["head 200", "end complete 5", "finished"]


class EitherVersion(ProgramTest):
    guest: str
    after_break: str
    after_cut: str

    def play(self, script):
        return lines_of(self.execute([*exchange_host(self.guest), *shlex.split(script)]).stdout)

    def expect(self, script, *lines):
        self.assertEqual(self.play(script), list(lines))

    def expect_among(self, script, *lines):
        """In this order, with any others between."""
        self.assertEqual([line for line in self.play(script) if line in lines], list(lines))

    def test_a_response_waits_for_each_read(self):
        self.expect("ask GET / run read 2 run read 9 run",
                    "head 200", "--", "body he", "--", "body llo", *GREETING[1:], "--")

    def test_headers_about_the_connection_are_left_out(self):
        self.expect("field X-One 1 field Host h field Connection close field x-one 2 field e ''"
                    " ask GET / read-all finish", "head 200 x-one=1 x-one=2 e=", *GREETING[1:])

    def test_a_request_that_is_not_valid_is_refused(self):
        for script, complaint in [
                ("ask 'G T' /", "method"), ("ask GET '/a b'", "path"), ("ask GET /\udcff", "path"),
                ("ask GET /" + "a" * 65536, "path"), ("authority a/b ask GET /", "authority"),
                ("field 'a b' 1 ask GET /", "header"), ("field a '1\r\n' ask GET /", "header"),
                ("field a 1 " * 1001 + "ask GET /", "at most 1000 headers")]:
            with self.subTest(script[:30]):
                refusal, *rest = self.play(script + " authority a ask GET / read-all finish")
                self.assertIn(complaint, refusal)
                self.assertEqual(rest, GREETING)

    def test_both_bodies_move_at_once_with_trailers(self):
        self.expect_among("begin POST /echo run write one read 9 run write two read 9 run"
                          " field X-Sum 7 end run",
                          "head 200", "--", "body one", "--", "body two", "--",
                          "end complete 6 x-sum=7", "finished", "--")

    def test_a_body_may_be_far_larger_than_the_memory_limit(self):
        self.expect("begin POST /echo read-all pieces 200 finish",
                    "head 200", "end complete 20000000", "finished")

    def test_a_writer_waits_for_a_client_that_does_not_read(self):
        self.expect("begin POST /echo pieces 200 run read-all finish",
                    "head 200", "--", "end complete 20000000", "finished")

    def test_an_empty_write_waits_until_the_body_is_wanted(self):
        self.assertIn("written open", self.play("begin POST /echo write '' run"))
        self.assertNotIn("written open", self.play("begin POST / write '' read-all finish"))

    def test_a_broken_request_reaches_the_guest(self):
        self.expect_among("begin POST /echo read-all write one run break finish",
                          "head 200", self.after_break, "finished")

    def test_the_length_must_be_the_stated_one(self):
        self.expect("field content-length 5 ask GET / read-all finish",
                    "head 200 content-length=5", *GREETING[1:])
        for length in [4, 6]:
            ends = [line for line in self.play(f"field content-length {length} ask GET / finish")
                    if line.startswith("end")]
            self.assertEqual(ends, ["end cut-short 0 HTTP-response-body-size: 5"])

    def test_a_length_must_be_one_number(self):
        for fields in ["-1", "0x5", "5,5", "''", "9" * 20, "5 field content-length 5"]:
            self.expect_among(f"field content-length {fields} ask GET / finish",
                              "end unanswered 0 the response's Content-Length is not one number")

    def test_the_response_to_head_has_no_body(self):
        self.expect_among("field content-length 9 ask HEAD / read-all finish",
                          "head 200 content-length=9", "end complete 0", "finished")
        self.expect_among("ask HEAD /endless run", "end complete 0", "finished", "--")

    def test_a_body_that_is_given_up_is_cut_short(self):
        self.expect_among("ask GET /cut finish", "head 200", self.after_cut, "finished")

    def test_an_endless_body_stops_when_the_client_goes(self):
        self.expect_among("ask GET /endless run abandon run",
                          "head 200", "--", "end abandoned 0 the client has gone", "finished", "--")

    def test_a_client_may_go_before_the_guest_has_run(self):
        self.expect_among("begin POST /echo write a abandon run ask GET / read-all finish",
                          "end abandoned 0 the client has gone", "finished", "--", *GREETING)

    def test_a_trap_ends_the_exchange_and_a_restore_mends_the_store(self):
        lines = self.play("ask GET /trap run ask GET / restore ask GET / read-all finish")
        self.assertEqual(lines[:2], ["end failed 0 the guest can no longer run", "finished"])
        self.assertIn("unreachable", lines[2])
        self.assertIn("an earlier call has failed", lines[4])
        self.assertEqual(lines[5:], GREETING)

    def test_restoring_or_freeing_the_store_ends_what_is_under_way(self):
        failed = ["end failed 0 the guest can no longer run", "finished"]
        self.expect("begin POST /echo run restore ask GET /endless run ",
                    "head 200", "--", *failed, "head 200", "--", *failed)
        self.assertIn("under way", self.play("ask GET / run checkpoint")[2])

    def test_memory_does_not_grow_with_requests(self):
        first, second = self.play("repeat 10 / memory repeat 500 / memory")
        self.assertEqual(first, second)


class Version02(EitherVersion):
    guest = "exchange_02"
    after_break = "read connection-terminated"
    after_cut = "end cut-short 0 internal-error: the body was dropped before it was finished"

    def test_the_guest_sees_the_request(self):
        self.expect_among("authority [::1]:80 field A b ask PURGE /describe run",
                          "method 9PURGE", "authority [::1]:80", "got a=b")
        self.expect_among("ask PATCH /describe run", "method 8", "authority none")

    def test_no_field_can_split_a_message(self):
        self.expect("ask GET /fields read-all finish", *GREETING)

    def test_an_error_code_is_one_line(self):
        self.expect("ask GET /error finish",
                    "end error-code 0 internal-error: two?lines", "finished")

    def test_a_handler_may_fail_to_answer(self):
        self.expect("ask GET /unanswered finish",
                    "end unanswered 0 the handler gave no response", "finished")
        self.expect("ask GET /103 finish",
                    "end unanswered 0 the response's status is not from 200 to 599", "finished")

    def test_a_body_that_is_left_open_ends_with_its_handler(self):
        self.expect("ask GET /forget read-all finish restore", *GREETING)
        lines = self.play("field content-length 9 ask GET /forget read-all finish")
        self.assertIn("end cut-short", lines[-2])

    def test_some_statuses_have_no_body(self):
        self.expect("ask GET /304 finish", "head 304", "end complete 0", "finished")

    def test_the_guest_learns_of_a_wrong_length(self):
        self.expect_among("field content-length 4 ask GET / finish",
                          "write HTTP-response-body-size 5", "finish HTTP-response-body-size 5")

    def test_it_is_finished_only_when_the_handler_returns(self):
        self.expect_among("begin POST /read-later read-all run write late run",
                          "end complete 5", "--", "late", "finished", "--")

    def test_a_finished_response_outlasts_a_trap_although_nobody_has_asked_for_it(self):
        self.expect_among("ask GET /trap-last run", "head 200", "body hello", *GREETING[1:])

    def test_a_stream_must_be_dropped_before_its_body(self):
        for action in ["drop", "finish"]:
            for kind in ["incoming", "outgoing"]:
                lines = self.play(f"ask GET /{action}-{kind} read-all finish")
                self.assertIn("end failed 0 the guest can no longer run", lines)
                self.assertIn(f"an {kind}-body has children", lines[-1])
        self.expect("ask GET /keep-pollable read-all finish", *GREETING)

    def test_fields_have_limits(self):
        for path, count in [("/many-fields", 1000), ("/large-fields", 64)]:
            lines = self.play(f"ask GET {path} finish")
            self.assertEqual(lines[0], f"fields {count}")
            self.assertIn("at most 1000 entries, and 262144 bytes", lines[-1])

    def test_fields_count_against_the_memory_limit(self):
        lines = self.play(f"field a {'b' * 50000} ask GET /hoard finish")
        self.assertIn("would pass the memory limit", lines[-1])


class Version03(EitherVersion):
    guest = "exchange_03"
    after_break = "end cut-short 3 connection-terminated"
    after_cut = "end cut-short 0 loop-detected"

    def test_an_error_code_is_passed_on(self):
        self.expect("ask GET /error finish", "end error-code 0 loop-detected", "finished")

    def test_too_many_fields_are_an_error(self):
        self.expect("ask GET /many-fields finish", "end error-code 0 loop-detected", "finished")

    def test_the_guest_learns_how_its_response_fared(self):
        self.assertIn("receipt connection-terminated",
                      self.play("ask GET /endless run abandon run"))
        self.assertIn("receipt HTTP-response-body-size",
                      self.play("field content-length 6 ask GET / run"))

    def test_one_instance_serves_many_at_once(self):
        self.expect("ask GET /endless run ask GET / read-all run",
                    "head 200", "--", *GREETING, "--",
                    "end failed 0 the guest can no longer run", "finished")

    def test_a_trap_ends_them_all(self):
        lines = self.play("ask GET / run begin POST /echo run ask GET /trap run")
        self.assertEqual(lines.count("end failed 0 the guest can no longer run"), 3)
        self.assertEqual(lines[-3], "finished")

    def test_there_is_no_network_without_a_rule(self):
        self.expect("authority here.test ask GET /on finish",
                    "end error-code 0 HTTP-request-denied", "finished")


class OddHandlers(ProgramTest):
    """Nothing but its name says that an export is a handler."""

    def play(self, signature, result):
        self.write("odd.wat", f"""(component
          (import "wasi:http/types@0.3.0" (instance $types
            (export "request" (type (sub resource))) (export "fields" (type (sub resource)))))
          (alias export $types "request" (type $request))
          (alias export $types "fields" (type $fields))
          (core module $code (memory (export "memory") 1) (data (i32.const 8) "\\01")
            (func (export "handle") (param i32) (result i32) i32.const {result}))
          (core instance $code (instantiate $code))
          (func $handle {signature}
            (canon lift (core func $code "handle") (memory (core memory $code "memory"))))
          (instance $handler (export "handle" (func $handle)))
          (export "wasi:http/handler@0.3.0" (instance $handler)))""")
        return self.execute([*HOST, "odd.wat", "ask", "GET", "/", "finish"]).stdout

    def test_one_of_another_type_is_refused(self):
        self.assertIn("no handler", self.play('(param "request" u32) (result u32)', 0))
        self.assertIn("does not take the types",
                      self.play('(param "request" (own $fields)) (result (result))', 0))

    def test_a_result_of_another_type_is_no_response(self):
        signature = '(param "request" (own $request)) (result (result u32 (error u32)))'
        self.assertIn("end unanswered", self.play(signature, 0))
        self.assertIn("end error-code 0 internal-error", self.play(signature, 8))


del EitherVersion  # it runs only for each version

if __name__ == "__main__":
    unittest.main()
