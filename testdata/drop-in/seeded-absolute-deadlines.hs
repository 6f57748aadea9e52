-- Under a seed, each wait until a time on the program's clock must end when the clock shows that time.
import Control.Monad
import Foreign.C
import System.Exit

foreign import ccall safe "falls_short" fallsShort :: CInt -> IO CBool

main :: IO ()
main = do
  wrong <- filterM (fmap (/= 0) . fallsShort) [0 .. 6]
  unless (null wrong) $ die ("these ways fell short: " ++ show wrong)
