import Cases
import Control.Monad
import Test.Hspec

main :: IO ()
main = hspec $ forM_ cases $ \(group, tests) -> describe group $ forM_ tests $ \(name, test) -> it name (test `shouldReturn` True)
