module filter(input clk, reset, input [11:0] sample, output reg [23:0] total, output reg [15:0] crc);
  reg [11:0] line [0:7];
  reg [2:0] head;
  reg [1:0] state;
  wire [11:0] oldest = line[head], middle = line[head + 3'd4];
  always @(posedge clk) if (reset) begin
    head <= 0; state <= 0; total <= 0; crc <= 16'hffff;
  end else case (state)
    0: begin line[head] <= sample; total <= total + sample * middle; state <= 1; end
    1: begin total <= (total - oldest) >> sample[1:0]; head <= head + 1; state <= sample > oldest ? 2 : 0; end
    default: begin crc <= (crc << 1 ^ (crc[15] ? 16'h1021 : 0)) + sample % (middle[4:0] | 1); state <= 0; end
  endcase
endmodule
