#include "report/document/document.h"

#include <algorithm>
#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "report/charts/pictures.h"
#include "report/charts/time_charts.h"
#include "report/document/printers.h"

namespace warpsight::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// Every kind of block, with `name` wherever text can go.
Document with_every_block(OutputFormat format, const std::string& name) {
  Document page({format});
  page.heading(name, block::Level::Page);
  page.paragraph(name);
  page.add({block::Warning{name, name}});
  page.add({block::List{{{{name, Face::Code}, {" is slow."}}}}});
  page.table({{{"name", name, Unit::Name}, {"ns", "Time", Unit::Duration}}, {{name, Nanos{2000}}}});
  page.code(name);
  page.charts({[&](double width) { return bar_chart(name, {{name, 5}}, width, 100); }});
  page.add({block::Fold{{{name, Face::Code}}, {{block::Paragraph{{{"More"}}}}}}});
  return page;
}

TEST(Document, PrintsAsTextAndAsMarkdown) {
  EXPECT_EQ(printed(with_every_block(OutputFormat::Text, "a_b")),
            "a_b\na_b\n\nWarning: a_b. a_b\n\na_b is slow.\n\na_b     Time\na_b  2.00 µs\n\n"
            "  a_b\n\na_b\n\nMore\n");
  EXPECT_EQ(printed(with_every_block(OutputFormat::Markdown, "a_b")),
            "### a\\_b\n\na\\_b\n\n> **a\\_b.** a\\_b\n\n- `a_b` is slow.\n\n"
            "| a\\_b | Time |\n| --- | ---: |\n| `a_b` | 2.00 µs |\n\n    a_b\n\n"
            "<details>\n<summary><code>a_b</code></summary>\n\nMore\n\n</details>\n");
}

TEST(Document, DrawsNoChartForAFormatThatHasNone) {
  int drawn = 0;
  Document({OutputFormat::Markdown}).charts({[&drawn](double width) {
    ++drawn;
    return Drawing{width};
  }});
  EXPECT_EQ(drawn, 0);
}

RC_GTEST_PROP(Document, TextNeverBecomesMarkupOrSteersATerminal, (const std::string& noise)) {
  const std::string name = noise + "<img src=x>\x1b[2J";
  const std::string html = printed(with_every_block(OutputFormat::Html, name));
  RC_ASSERT(!testing::Value(html, HasSubstr("<img")));
  RC_ASSERT(std::ranges::count(html, '<') == std::ranges::count(html, '>'));
  for (const OutputFormat format : {OutputFormat::Text, OutputFormat::Markdown})
    RC_ASSERT(!testing::Value(printed(with_every_block(format, name)), HasSubstr("\x1b")));
}

TEST(Document, HtmlStandsAlone) {
  EXPECT_THAT(printed(with_every_block(OutputFormat::Html, "gemm")),
              AllOf(HasSubstr("<svg"), HasSubstr("<title>gemm</title>"), Not(HasSubstr("<script")),
                    Not(HasSubstr("href")), Not(HasSubstr("://"))));
}

RC_GTEST_PROP(Document, APictureHoldsAllItsLabels, (const std::string& noise)) {
  const Drawing picture = document_as_drawing(
      with_every_block(OutputFormat::Png, noise + std::string(300, 'W') + noise));
  for (const Drawing::Label& label : picture.labels) {
    RC_ASSERT(label.x >= 0 && label.x + label.width <= picture.width);
    RC_ASSERT(label.middle > 0 && label.middle < picture.height);
  }
}

TEST(Document, APictureKeepsEveryColumnAndSaysWhatItLeavesOut) {
  Grid grid{std::vector<Heading>(20, {"n", "A number", Unit::Count})};
  grid.headings.back().title = "The last";
  grid.rows.assign(500, std::vector<Cell>(20, std::int64_t{1}));
  Document page({OutputFormat::Png});
  for (int copy = 0; copy < 8; ++copy) page.table(grid);
  const Drawing picture = document_as_drawing(page);
  for (const char* text : {"The last", "The first 100 of 500 rows."})
    EXPECT_THAT(picture.labels, testing::Contains(testing::Field(&Drawing::Label::text, text)));
  EXPECT_THAT(picture.labels.back().text, HasSubstr("The rest does not fit"));
  EXPECT_LT(picture.height * 2, 32'767);
}

TEST(Document, APngTakesAnyBytesAsText) {
  EXPECT_TRUE(is_png_of_a_drawing(
      printed(with_every_block(OutputFormat::Png, "\xff\x01 \xEF\xBF\xBF \xEF\xB7\x90 遅い"))));
}

TEST(Svg, HoldsOnlyCharactersThatXmlHas) {
  EXPECT_EQ(html_text("\xEF\xBF\xBF\x01<"), "\xEF\xBF\xBD\\x01&#60;");
}

}  // namespace
}  // namespace warpsight::test
